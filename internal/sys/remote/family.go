package remote

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"evt/internal/sys/proc"
	"evt/internal/text/spell"
)

// A family is a job's living processes, as last listed.
type family struct {
	job     *Process
	members []process
	// programs has each member's program, for a script its interpreter.
	programs map[processKey]string
}

// A processKey changes when a pid is used again, and when a process runs another program.
type processKey struct {
	pid           int
	started, name string
}

func (p process) key() processKey { return processKey{p.pid, p.started, p.name} }

// list finds the job's session and group, the daemons that have its mark in their
// environment, those that were members before, and all their descendants.
func (f *family) list(ctx context.Context, s *session) error {
	answer, err := s.ask(ctx, "evt_processes", f.job.place.Folder, f.job.place.mark())
	if err != nil {
		return err
	}
	seen, table := parseTable(answer)
	if err := f.job.locate(seen); err != nil {
		return err
	}
	f.members = withDescendants(table, func(p process) bool {
		// Once the job is over, its pid may be another's.
		inGroup := seen.alive && seen.pid != 0 && (p.session == seen.pid || p.group == seen.pid)
		return inGroup || p.hasMarkOfThisJob || slices.ContainsFunc(f.members, p.sameAs)
	})
	return nil
}

func (p process) sameAs(other process) bool { return p.pid == other.pid && p.started == other.started }

// refresh lists all members, and rides out a short loss of the link.
func (f *family) refresh() error {
	return f.job.insist(func(ctx context.Context, s *session) error {
		if err := f.list(ctx, s); err != nil {
			return err
		}
		if len(f.members) == 0 {
			// The table is not read in one instant: a process may fork and exit behind the reader.
			return f.list(ctx, s)
		}
		return f.learnPrograms(ctx, s)
	})
}

func (f *family) learnPrograms(ctx context.Context, s *session) error {
	var unknown []process
	var pids []string
	for _, p := range f.members {
		if _, known := f.programs[p.key()]; !known {
			unknown = append(unknown, p)
			pids = append(pids, strconv.Itoa(p.pid))
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	answer, err := s.ask(ctx, "evt_programs", pids...)
	if err != nil {
		return err
	}
	programs := strings.Split(answer, "\n")
	for i, p := range unknown {
		f.programs[p.key()] = p.name
		if i < len(programs) && programs[i] != "" {
			// A login shell's name starts with a dash.
			f.programs[p.key()] = strings.TrimPrefix(path.Base(programs[i]), "-")
		}
	}
	return nil
}

// send delivers signals in one request.
func (f *family) send(deliveries []proc.Delivery) error {
	var arguments []string
	for _, d := range deliveries {
		// To kill, 0 is the caller's group. Numbers of signals differ between systems.
		if d.Pid > 1 {
			arguments = append(arguments, strings.TrimPrefix(spell.Signal(d.Signal), "SIG"), strconv.Itoa(d.Pid))
		}
	}
	if len(arguments) == 0 {
		return nil
	}
	f.job.BeforeSignal()
	return f.job.insist(func(ctx context.Context, s *session) error {
		_, err := s.ask(ctx, "evt_signal", arguments...)
		return err
	})
}

// toAll gives each member a signal, and wakes any that is stopped.
func (f *family) toAll(signal unix.Signal) []proc.Delivery {
	var deliveries []proc.Delivery
	for _, p := range f.members {
		deliveries = append(deliveries, proc.Delivery{Pid: p.pid, Signal: signal}, proc.Delivery{Pid: p.pid, Signal: unix.SIGCONT})
	}
	return deliveries
}

func (f *family) inOrder(order *proc.Order) []proc.Delivery {
	members := make([]proc.Member, len(f.members))
	for i, p := range f.members {
		members[i] = proc.Member{
			Pid: p.pid, Parent: p.parent, Started: p.started, Name: f.programs[p.key()],
			Stopped: p.stopped, IgnoresTerm: p.ignores(unix.SIGTERM),
		}
	}
	return order.Step(members, proc.FeedsTee)
}

func (p *Process) newFamily() *family { return &family{job: p, programs: map[processKey]string{}} }
