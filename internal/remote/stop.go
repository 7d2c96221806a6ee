package remote

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/proc"
)

// killPatience is how long KILL may take.
const killPatience = 5 * time.Second

// A family is a job's living processes, as last listed.
type family struct {
	job     *Job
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

// list finds the job's session and group, those that were members before, and their
// descendants. With mark, it also finds the daemons that have that in their environment.
func (f *family) list(ctx context.Context, s *session, mark string) error {
	answer, err := s.ask(ctx, "evt_processes", f.job.place.Folder, mark)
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
func (f *family) refresh(ctx context.Context) error {
	return f.job.persist(ctx, func(s *session) error {
		if err := f.list(ctx, s, f.job.place.mark()); err != nil {
			return err
		}
		if len(f.members) == 0 {
			// The table is not read in one instant: a process may fork and exit behind the reader.
			return f.list(ctx, s, f.job.place.mark())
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
func (f *family) send(ctx context.Context, deliveries []proc.Delivery) error {
	var arguments []string
	for _, d := range deliveries {
		// To kill, 0 is the caller's group. Numbers of signals differ between systems.
		if d.Pid > 1 {
			arguments = append(arguments, strings.TrimPrefix(proc.SignalName(d.Signal), "SIG"), strconv.Itoa(d.Pid))
		}
	}
	if len(arguments) == 0 {
		return nil
	}
	return f.job.persist(ctx, func(s *session) error {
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
			Stopped: p.stopped, IgnoresTerm: p.ignoresTerm,
		}
	}
	return order.Step(members, proc.FeedsTee)
}

// repeat sends what due returns until no member is left, the time is over or hurry closes.
func (f *family) repeat(ctx context.Context, limit time.Duration, hurry <-chan struct{}, due func() []proc.Delivery) error {
	began := time.Now()
	for len(f.members) > 0 && time.Since(began) < limit {
		select {
		case <-hurry:
			return nil
		default:
		}
		if err := f.send(ctx, due()); err != nil {
			return err
		}
		// Each look reads the far side's whole table, so they grow rarer.
		time.Sleep(min(max(time.Since(began)/10, 20*time.Millisecond), longestPause))
		if err := f.refresh(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (j *Job) newFamily() *family { return &family{job: j, programs: map[processKey]string{}} }

// Stop implements proc.Process.
func (j *Job) Stop(grace time.Duration, hurry <-chan struct{}) proc.StopResult {
	f := j.newFamily()
	killed, err := f.stop(context.Background(), grace, hurry)
	place := j.Place()
	switch {
	case err != nil:
		err = fmt.Errorf("it cannot be reached, and may still be running as %s: %w", place, err)
	case len(f.members) > 0:
		err = fmt.Errorf("pid %d on %s is still there after KILL; it may be another user's, or stuck in the kernel", f.members[0].pid, place.Machine)
	}
	return proc.StopResult{Killed: killed, Err: err}
}

func (f *family) stop(ctx context.Context, grace time.Duration, hurry <-chan struct{}) (killed bool, err error) {
	if err := f.job.persist(ctx, func(s *session) error { return f.job.settle(ctx, s) }); err != nil {
		return false, err
	}
	if err := f.refresh(ctx); err != nil {
		return false, err
	}
	order := proc.NewOrder(f.job.Place().Pid)
	if err := f.repeat(ctx, grace, hurry, func() []proc.Delivery { return f.inOrder(order) }); err != nil {
		return false, err
	}
	lastWarning := f.toAll(unix.SIGTERM)
	err = f.repeat(ctx, f.job.killDelay, hurry, func() []proc.Delivery {
		due := lastWarning
		lastWarning = nil
		return due
	})
	if err != nil || len(f.members) == 0 {
		return false, err
	}
	return true, f.repeat(ctx, killPatience, nil, func() []proc.Delivery { return f.toAll(unix.SIGKILL) })
}

// settle makes sure that the job has started or never will, so that no start comes after a stop.
func (j *Job) settle(ctx context.Context, s *session) error {
	if j.place.Pid != 0 {
		return nil
	}
	if _, err := s.ask(ctx, "evt_cancel", j.place.Folder); err != nil {
		return err
	}
	return j.awaitStart(ctx, s)
}

// Signal implements proc.Process. It does nothing while the link is lost.
func (j *Job) Signal(signal unix.Signal) {
	ctx := context.Background()
	f := j.newFamily()
	if f.refresh(ctx) == nil {
		_ = f.send(ctx, f.toAll(signal))
	}
}

// Activity implements proc.Process. It does not wait for a link that is lost or slow.
func (j *Job) Activity() proc.Activity {
	const patience = 2 * time.Second
	result := make(chan proc.Activity, 1)
	go func() { result <- j.activity() }()
	select {
	case activity := <-result:
		return activity
	case <-time.After(patience):
		return proc.Activity{}
	}
}

func (j *Job) activity() proc.Activity {
	if !j.measuring.TryLock() {
		return proc.Activity{}
	}
	defer j.measuring.Unlock()
	ctx := context.Background()
	f := j.newFamily()
	if j.lost.Load() || j.use(ctx, func(s *session) error { return f.list(ctx, s, "") }) != nil {
		return proc.Activity{}
	}
	activity := proc.Activity{Known: true, Count: len(f.members)}
	var sum time.Duration
	for _, p := range f.members {
		sum += p.cpu
		activity.Stopped = activity.Stopped || p.stopped
	}
	activity.CPU = j.cpu.Add(sum)
	return activity
}
