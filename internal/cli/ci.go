package cli

import (
	"evt/internal/cli/manual"
	"evt/internal/watch/ci"
)

var ciCommand = command{manual.Command{
	Name:    "ci",
	Usage:   "evt ci [FLAGS] [PR|URL|BRANCH|SHA...]",
	Summary: "wait for a commit's checks on GitHub",
	About: "Waits, through gh, for the checks of the local HEAD or of each commit named. " +
		"The first failure ends it, with its job, step, link and cause.",
	Examples: []manual.Example{{Does: "Push, and wait for CI", Line: "git push && evt ci"}},
}, func() grammar { return new(ciFlags) }}

type ciFlags struct {
	Targets []string  `arg:"" optional:"" sep:"none"`
	Timeout *duration `short:"t" placeholder:"TIME" group:"Limits" help:"End as EXPIRED after this long; 0 is never."`
	Stall   *duration `placeholder:"TIME" group:"Limits" help:"End as STALLED after this long with nothing new."`
	sizeFlags
	outputFlags
	nameFlags
}

func (f *ciFlags) execute([]string) (int, error) {
	flags := &watchFlags{Valves: valveFlags{Timeout: f.Timeout, sizeFlags: f.sizeFlags}, outputFlags: f.outputFlags}
	p, err := flags.plan(flags.rules(), awaiting{verdict: true})
	if err != nil {
		return 0, err
	}
	request, err := ci.NewRequest(f.Targets)
	if err != nil {
		return 0, err
	}
	if f.isJob() {
		if err := request.CheckUsage(); err != nil {
			return 0, err
		}
		return f.runAsJob(f, p, true)
	}
	// HEAD has been read, so whoever started this as a job may commit again.
	tellBegan()
	p.expireByDefault()
	p.connect()
	override(&request.Stall, f.Stall)
	request.OnState = p.options.OnBlock
	return p.watch(request.Subjects()...), nil
}
