package cli

import (
	"evt/emit"
	"evt/internal/cli/list"
	"evt/internal/cli/manual"
	"evt/internal/record"
)

var jobsCommand = command{manual.Command{
	Name:    "jobs",
	Usage:   "evt jobs [--all] [--watch] [--json]",
	Summary: "list jobs, or tell their verdicts",
	About: "Lists this project's jobs, oldest first, with each one's state, progress, time since its last output and last line. " +
		"With --watch it runs until it is stopped, " +
		"and prints the verdict of each named job that reaches one while no other watch is on it.",
	Examples: []manual.Example{{Does: "Find the jobs of this project", Line: "evt jobs"}},
}, func() grammar { return new(jobsFlags) }}

type jobsFlags struct {
	All   bool `group:"Listing" help:"Take the jobs of every project."`
	Watch bool `group:"Listing" help:"Print each verdict that nobody waits for."`
	outputFlags
}

func (f *jobsFlags) execute([]string) (int, error) {
	scope := record.Everywhere
	here, err := record.Here()
	if !f.All {
		if err != nil {
			return 0, err
		}
		scope = here.Scope()
	}
	entries, err := scope.List()
	if err != nil {
		return 0, err
	}
	if f.Watch {
		return f.watchAll(&record.Inbox{Scope: scope})
	}
	if len(entries) == 0 && !f.JSON && !f.All {
		if elsewhere := here.Elsewhere(""); elsewhere != "" {
			return show(emit.Inert("no jobs in "+here.Root+"; "+elsewhere)+"\n", nil)
		}
	}
	rows := list.Describe(entries)
	if f.JSON {
		return show(list.JSON(rows), nil)
	}
	return show(list.Table(rows, f.All), nil)
}
