package cli

import (
	"evt/emit"
	"evt/internal/manual"
	"evt/internal/proc"
	"evt/internal/spool"
	"evt/internal/subject"
	"evt/internal/subject/job"
)

var runCommand = command{manual.Command{
	Name:    "run",
	Usage:   "evt run [FLAGS] -- PROGRAM [ARG...]",
	Summary: "run a job to its verdict",
	About: "Runs a job and saves its output. Exit 0 is DONE; anything else is FAILED, with the cause. " +
		"If a pattern or a limit ends the watch first, the job goes on. A signal to evt is passed to the job.",
	StartsProgram: true,
	Examples: []manual.Example{
		{Does: "Wait for the tests, and learn why they failed", Line: "evt run -- make test"},
		{Does: "Start a server and wait until it is up", Line: "evt run -w --done 'ready in' -t 2m -- npm run dev"},
	},
}, func() grammar { return new(runFlags) }}

type runFlags struct {
	Kill bool `group:"The job" help:"Stop the job and its descendants when the watch ends."`
	watchFlags
	logFlag
}

func (f *runFlags) execute(argv []string) (int, error) {
	p, err := f.plan(awaiting{verdict: true})
	if err != nil {
		return 0, err
	}
	spec, watched := proc.Spec{Argv: argv}, &job.Subject{Kill: f.Kill}
	if spec.Log, err = f.openLog(); err != nil {
		return 0, err
	}
	if spec.Log != nil {
		p.Outbox.Log, p.Outbox.LogFailed = spec.Log.Name(), func() bool { return watched.LogError.Load() != nil }
	} else {
		// The job's output and the lines cut from events share one allowance.
		if f.Select.reports() {
			p.Outbox.SaveLimit /= 2
		}
		spec.LogLimit = p.Outbox.SaveLimit
		if spec.Log, err = spool.Create("run-*.log"); err != nil {
			watched.LogError.Store(new(err.Error()))
		}
	}
	p.Rearm = ""
	p.connect()
	watched.Job, err = proc.Start(spec)
	if spec.Log != nil {
		watched.Log = spec.Log.Name()
		_ = spec.Log.Close()
	}
	if err != nil {
		return p.watch(subject.Settled{Outcome: subject.Says(emit.Unknown, "cannot start the job: "+err.Error())}), nil
	}
	watched.Options = p.options
	return p.watch(watched), nil
}
