package cli

import (
	"context"
	"errors"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"evt/emit"
	"evt/internal/job"
	"evt/internal/manual"
	"evt/internal/proc"
	"evt/internal/subject"
)

var stopCommand = command{manual.Command{
	Name:     "stop",
	Usage:    "evt stop NAME...",
	Summary:  "end jobs and their descendants",
	About:    "Sends TERM to each job and its descendants, and KILL after 10 s. Exits 0 when all are gone. A stopped job is FAILED to its watches.",
	Takes:    manual.Jobs,
	Examples: []manual.Example{{Does: "End a server", Line: "evt stop web"}},
}, func() grammar { return new(stopFlags) }}

type stopFlags struct {
	Names []string `arg:"" optional:"" sep:"none"`
	outputFlags
}

func (f *stopFlags) execute([]string) (int, error) {
	if len(f.Names) == 0 {
		return 0, errors.New("name the jobs to stop; evt jobs lists them")
	}
	jobs, err := findJobs(f.Names)
	if err != nil {
		return 0, err
	}
	p, err := defaultPlan(f.outputFlags)
	if err != nil {
		return 0, err
	}
	p.connect()
	return p.watch(stopping(jobs)), nil
}

// stopping is done when its jobs are gone.
type stopping []*job.Job

func (jobs stopping) Watch(ctx context.Context, _ subject.Sink) subject.Outcome {
	fates, errs := make([]string, len(jobs)), make([]error, len(jobs))
	var all sync.WaitGroup
	for i, j := range jobs {
		all.Go(func() {
			before, _ := j.Status()
			errs[i] = j.Stop(ctx, proc.DefaultGrace)
			switch {
			case errs[i] != nil:
				fates[i] = "cannot stop " + j.Name + ": " + errs[i].Error()
			case before.Ended.IsZero():
				fates[i] = j.Name + " is stopped"
			default:
				fates[i] = j.Name + " had ended already, with " + before.End.Reason
			}
		})
	}
	all.Wait()
	switch {
	case ctx.Err() != nil:
		return subject.Says("", "", "the jobs are still being stopped")
	case errors.Join(errs...) != nil:
		return subject.Says(emit.Unknown, strings.Join(fates, ", "))
	}
	return subject.Says(emit.Done, strings.Join(fates, ", "))
}

func (stopping) Close(context.Context, unix.Signal) {}
