package cli

import (
	"errors"
	"time"

	"evt/internal/agent/host"
	"evt/internal/cli/manual"
	"evt/internal/watch/stop"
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
		{Does: "End one that saves only on Ctrl-C", Line: "evt stop --signal INT train"},
	},
}, func() grammar { return new(stopFlags) }}

type stopFlags struct {
	Names  []string `arg:"" optional:"" sep:"none"`
	All    bool     `group:"Stopping" help:"Stop this project's jobs; in an agent's conversation, only its own."`
	Grace  duration `group:"Stopping" default:"30s" placeholder:"TIME" help:"How long a job has to end in good order (${default})."`
	Signal string   `group:"Stopping" default:"TERM" placeholder:"NAME" help:"Ask with this signal, such as INT, in place of TERM."`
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
	s, err := stop.New(f.Signal, time.Duration(f.Grace))
	if err != nil {
		return 0, err
	}
	if f.All {
		err = s.AddAll(host.Conversation())
	} else {
		err = s.AddNamed(f.Names)
	}
	if err != nil {
		return 0, s.Despite(err)
	}
	p.connect()
	return p.watch(s), nil
}
