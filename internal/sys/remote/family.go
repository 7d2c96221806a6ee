package remote

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"evt/internal/sys/proc"
)

// A family is a job's processes on the far side. It implements proc.Family, and rides out a short loss of the link.
type family struct {
	job     *Process
	members []proc.Member
	// programs has each member's program, for a script its interpreter.
	programs map[programKey]string
}

// A programKey changes when a pid is used again, and when a process runs another program.
type programKey struct {
	proc.Key
	name string
}

func (p *Process) newFamily() *family { return &family{job: p, programs: map[programKey]string{}} }

// look finds the job's session and group, the daemons that have its mark in their
// environment, those that were members before, and all their descendants.
func (f *family) look(ctx context.Context, s *session) error {
	// This pattern does not match itself, in the command of the grep that looks for it.
	pattern := strings.Replace(f.job.place.mark(), "=", "[=]", 1)
	answer, err := s.ask(ctx, "evt_processes", f.job.place.Folder, pattern)
	if err != nil {
		return err
	}
	t := parseTable(answer)
	if err := f.job.locate(t.state); err != nil {
		return err
	}
	known := map[proc.Key]bool{}
	for _, m := range f.members {
		known[m.Key()] = true
	}
	f.members = proc.WithDescendants(t.rows, func(m proc.Member) bool { return known[m.Key()] || t.claims(m) })
	return nil
}

func (f *family) List() (proc.Listing, error) {
	err := f.job.reach(func(ctx context.Context, s *session) error {
		if err := f.look(ctx, s); err != nil || len(f.members) > 0 {
			return err
		}
		// The table is not read in one instant: a process may fork and exit behind the reader.
		return f.look(ctx, s)
	})
	return proc.Listing{Members: f.members}, err
}

func (f *family) Describe(members []proc.Member) error {
	if err := f.learnPrograms(members); err != nil {
		return err
	}
	var pids []string
	for i, m := range members {
		members[i].Name = cmp.Or(f.programs[programKey{m.Key(), m.Name}], m.Name)
		pids = append(pids, strconv.Itoa(m.Pid))
	}
	answer, err := f.ask("evt_files", pids)
	if !addPipes(members, answer) {
		proc.GuessPipes(members)
	}
	return err
}

func (f *family) learnPrograms(members []proc.Member) error {
	var unknown []programKey
	var pids []string
	for _, m := range members {
		key := programKey{m.Key(), m.Name}
		if _, known := f.programs[key]; !known {
			unknown = append(unknown, key)
			pids = append(pids, strconv.Itoa(m.Pid))
		}
	}
	answer, err := f.ask("evt_programs", pids)
	for _, key := range unknown {
		var command string
		command, answer, _ = strings.Cut(answer, "\n")
		f.programs[key] = proc.ProgramOf(command)
	}
	return err
}

func (f *family) Send(deliveries []proc.Delivery) error {
	var arguments []string
	for _, d := range deliveries {
		// To kill, 0 is the caller's group.
		if d.Pid > 1 {
			arguments = append(arguments, proc.SignalWord(d.Signal), strconv.Itoa(d.Pid))
		}
	}
	f.job.BeforeSignal()
	_, err := f.ask("evt_signal", arguments)
	return err
}

// ask calls a function that works on its arguments, unless there are none.
func (f *family) ask(function string, arguments []string) (answer string, err error) {
	if len(arguments) == 0 {
		return "", nil
	}
	err = f.job.reach(func(ctx context.Context, s *session) error {
		answer, err = s.ask(ctx, function, arguments...)
		return err
	})
	return answer, err
}
