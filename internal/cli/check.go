package cli

import (
	"errors"

	"evt/internal/cli/manual"
	"evt/internal/watch/jobs"
)

var checkCommand = command{manual.Command{
	Name:    "check",
	Usage:   "evt check NAME...",
	Summary: "say how jobs stand now",
	About: "Never waits for a job's end. For a watcher such as tsc --watch, or a server with a check, it says whether the last edit worked. " +
		"Any other running job is PENDING, with its progress, unless a FAILED or STALLED stands.",
	Takes:    manual.Jobs,
	Examples: []manual.Example{{Does: "Ask whether the last edit built", Line: "evt check tsc"}},
}, func() grammar { return new(checkFlags) }}

type checkFlags struct {
	Names   []string  `arg:"" optional:"" sep:"none"`
	Timeout *duration `short:"t" placeholder:"TIME" group:"Limits" help:"Give PENDING after this long, if a build is still under way."`
	sizeFlags
	outputFlags
}

func (f *checkFlags) execute([]string) (int, error) {
	if len(f.Names) == 0 {
		return 0, errors.New("name the jobs to check; evt jobs lists them")
	}
	found, err := jobs.Find(f.Names)
	if err != nil {
		return 0, err
	}
	check := new(jobs.Check)
	for _, j := range found {
		// While this is open, no hook tells the same verdict.
		j.LockShared()
		check.Jobs = append(check.Jobs, j)
	}
	flags := &watchFlags{Valves: valveFlags{Timeout: f.Timeout, sizeFlags: f.sizeFlags}, outputFlags: f.outputFlags}
	p, err := flags.plan(flags.rules(), awaiting{verdict: true})
	if err != nil {
		return 0, err
	}
	if f.Timeout == nil {
		p.Timeout = watchTimeout
	}
	p.Rearm = ""
	p.connect()
	return p.watch(check), nil
}
