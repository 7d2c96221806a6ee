package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"evt/emit"
	"evt/internal/agent/host"
	"evt/internal/cli/manual"
	"evt/internal/keeper"
	"evt/internal/record"
	"evt/internal/text/spell"
	"evt/internal/watch/subject"
)

var stopCommand = command{manual.Command{
	Name:    "stop",
	Usage:   "evt stop [FLAGS] NAME...",
	Summary: "end jobs and their descendants",
	About: "Sends TERM to each job's main process, and to each other process when its parent has gone. " +
		"After --grace, all that are left get TERM, and KILL 10 s later. Exits 0 when all are gone. A stopped job is FAILED to its watches.",
	Takes: manual.Jobs,
	Examples: []manual.Example{
		{Does: "End a server", Line: "evt stop web"},
		{Does: "Give a trainer time to save", Line: "evt stop --grace 5m train"},
	},
}, func() grammar { return new(stopFlags) }}

type stopFlags struct {
	Names []string `arg:"" optional:"" sep:"none"`
	All   bool     `group:"Stopping" help:"Stop all of this project's jobs; in an agent's conversation, only its own."`
	Grace duration `group:"Stopping" default:"30s" placeholder:"TIME" help:"How long a job has to end in good order (${default})."`
	outputFlags
}

func (f *stopFlags) execute([]string) (int, error) {
	switch {
	case f.All && len(f.Names) > 0:
		return 0, errors.New("give either names or --all")
	case !f.All && len(f.Names) == 0:
		return 0, errors.New("name the jobs to stop, or give --all; evt jobs lists them")
	}
	p, err := defaultPlan(f.outputFlags)
	if err != nil {
		return 0, err
	}
	s := &stopping{grace: time.Duration(f.Grace)}
	if f.All {
		err = s.addAll()
	} else {
		err = s.addNamed(f.Names)
	}
	if err != nil {
		return 0, s.stopDespite(err)
	}
	p.connect()
	return p.watch(s), nil
}

// stopping is done when its jobs are gone.
type stopping struct {
	grace   time.Duration
	targets []*stopTarget
	// spared counts the jobs that --all leaves to other conversations.
	spared int
}

// A stopTarget is a job, with the earlier runs of its name that have left processes.
type stopTarget struct {
	job     *record.Job
	earlier []*record.Job
}

// add takes each run once, and keeps the runs of one name together.
func (s *stopping) add(run *record.Job) {
	isRun := func(other *record.Job) bool { return other.Dir() == run.Dir() }
	for _, t := range s.targets {
		if isRun(t.job) || slices.ContainsFunc(t.earlier, isRun) {
			return
		}
	}
	for _, t := range s.targets {
		if t.job.Name == run.Name && t.job.Project == run.Project && run.Started.Before(t.job.Started) {
			t.earlier = append(t.earlier, run)
			return
		}
	}
	s.targets = append(s.targets, &stopTarget{job: run})
}

// addNamed adds the jobs that it can find, and returns why it cannot find the others.
func (s *stopping) addNamed(names []string) error {
	// In a folder that has been deleted, an id still works.
	project, _ := record.Here()
	var missing error
	for _, name := range names {
		j, err := project.Find(name)
		switch {
		case err != nil && missing == nil:
			missing = err
		case err != nil:
			missing = fmt.Errorf("%w; %s was not found either", missing, name)
		default:
			s.add(j)
		}
		if err != nil && !errors.As(err, new(record.NotFoundError)) {
			// A record that cannot be read may be a newer evt's, so its runs are left alone.
			continue
		}
		for _, run := range project.Runs(name) {
			if run.HasProcesses() {
				s.add(run)
			}
		}
	}
	return missing
}

func (s *stopping) addAll() error {
	project, err := record.Here()
	if err != nil {
		return err
	}
	runs, err := project.RunsWithProcesses()
	slices.SortFunc(runs, func(a, b *record.Job) int { return b.Started.Compare(a.Started) })
	conversation := host.Conversation()
	for _, run := range runs {
		if conversation == "" || run.Conversation == conversation {
			s.add(run)
		} else {
			s.spared++
		}
	}
	return err
}

// stopDespite stops the jobs that were found, and adds what became of them to the error about the others.
func (s *stopping) stopDespite(err error) error {
	if len(s.targets) == 0 {
		return err
	}
	fates, _ := s.stopAll(context.Background())
	return fmt.Errorf("%s, but %w", fates, err)
}

func (s *stopping) Watch(ctx context.Context, _ subject.Sink) subject.Outcome {
	fates, gone := s.stopAll(ctx)
	var details []string
	if s.spared > 0 {
		details = append(details, fmt.Sprintf("left alone: %s that this conversation did not start", spell.Count(s.spared, "job")))
	}
	switch {
	case ctx.Err() != nil:
		return subject.Says("", "", "the jobs are still being stopped")
	case len(s.targets) == 0:
		return subject.Says(emit.Done, "there was no job to stop", details...)
	case !gone:
		return subject.Says(emit.Unknown, fates, details...)
	}
	return subject.Says(emit.Done, fates, details...)
}

func (*stopping) Close(context.Context, unix.Signal) {}

// stopAll stops all targets at once. It returns what became of them, and whether all is gone.
func (s *stopping) stopAll(ctx context.Context) (string, bool) {
	fates := make([]string, len(s.targets))
	gone := make([]bool, len(s.targets))
	var all sync.WaitGroup
	for i, t := range s.targets {
		all.Go(func() { fates[i], gone[i] = t.stop(ctx, s.grace) })
	}
	all.Wait()
	return strings.Join(fates, "; "), !slices.Contains(gone, false)
}

func (t *stopTarget) stop(ctx context.Context, grace time.Duration) (fate string, gone bool) {
	runs := append([]*record.Job{t.job}, t.earlier...)
	for _, run := range runs {
		keeper.Resume(run)
	}
	// If the status cannot be read, Stop says so.
	before, _ := t.job.Status()
	reports := make([]record.StopReport, len(runs))
	errs := make([]error, len(runs))
	var all sync.WaitGroup
	for i, run := range runs {
		all.Go(func() { reports[i], errs[i] = run.Stop(ctx, grace) })
	}
	all.Wait()

	name := t.job.Handle()
	if errs[0] != nil {
		return fmt.Sprintf("cannot stop %s: %v", name, errs[0]), false
	}
	fate = describeStop(name, before, reports[0])
	if err := cmp.Or(errs...); err != nil {
		return fmt.Sprintf("%s, but not what an earlier run left: %v", fate, err), false
	}
	if len(t.earlier) > 0 {
		fate += fmt.Sprintf(", and what %s left running is stopped", spell.Count(len(t.earlier), "earlier run"))
	}
	if slices.ContainsFunc(reports, func(r record.StopReport) bool { return r.Killed }) {
		fate += ", but KILL was needed, so work may be unsaved"
	}
	return fate, true
}

func describeStop(name string, before record.Status, report record.StopReport) string {
	switch {
	case before.End == nil, before.Lost && report.Found:
		return name + " is stopped"
	case before.Lost:
		return name + " was gone already"
	}
	result := before.State()
	if !before.End.NoStatus {
		result += ", " + before.Exit().String()
	}
	if report.Found {
		return fmt.Sprintf("%s had ended (%s), and what it left running is stopped", name, result)
	}
	return fmt.Sprintf("%s had ended already (%s)", name, result)
}
