package cli

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"evt/internal/cli/manual"
	"evt/internal/record/state"
	"evt/internal/text/rules"
	"evt/internal/watch/poll"
	"evt/internal/watch/subject"
)

var pollCommand = command{manual.Command{
	Name:    "poll",
	Usage:   "evt poll [FLAGS] -- PROGRAM [ARG...]",
	Summary: "repeat a check until it has a result",
	About: "Runs a probe again and again, and judges its standard output and exit code. A probe that times out, " +
		"exits 255, or fails with only an error message gave no answer and is retried.",
	Takes: manual.Program,
	Examples: []manual.Example{
		{Does: "Check on remote workers, riding out ssh outages", Line: "evt poll --on gpu1 --every 45s --done ALL_DONE --failed WORKERS_DEAD -- ./check"},
		{Does: "The shell's until", Line: "evt poll --every 2s --done-exit 0 -- test -S db.sock"},
	},
}, func() grammar { return new(pollFlags) }}

type pollFlags struct {
	Probe probeFlags `embed:"" group:"The probe"`
	Place placeFlags `embed:"" group:"The probe"`
	stateFlag
	watchFlags
	onceFlag
	nameFlags
}

type probeFlags struct {
	Every        *duration `placeholder:"TIME" help:"The pause between probes (1s, growing to 30s)."`
	ProbeTimeout duration  `default:"60s" placeholder:"TIME" help:"Stop a probe that takes longer (${default})."`
	Grace        duration  `default:"2m" placeholder:"TIME" help:"End as UNKNOWN after an outage this long (${default})."`
	Waiting      texts     `placeholder:"RE" help:"An answer with such a line is not done."`
	DoneExit     exitCodes `placeholder:"CODES" help:"These exit codes mean done."`
	FailedExit   exitCodes `placeholder:"CODES" help:"These exit codes mean failed."`
	WaitingExit  exitCodes `placeholder:"CODES" help:"These exit codes are answers too, not outages."`
	Changes      bool      `help:"Report lines that come or go between answers."`
}

func (f *pollFlags) execute(argv []string) (int, error) {
	probe := &f.Probe
	p, err := f.plan(f.rules(), awaiting{success: len(probe.DoneExit) > 0, verdict: len(probe.FailedExit) > 0})
	if err != nil {
		return 0, err
	}
	selection := &p.options.Select
	selection.Waiting, err = rules.Patterns(f.rules(), "--waiting", probe.Waiting)
	if err != nil {
		return 0, err
	}
	if err := probe.check(&p.options); err != nil {
		return 0, err
	}
	p.Outbox.Once = f.Once
	selection.WholeAnswers = true
	if probe.Changes {
		// Each line is compared by itself.
		selection.All = true
		selection.Traces = false
		selection.Before = 0
		selection.After = 0
	}
	program, err := f.Place.probe(argv, time.Duration(probe.ProbeTimeout))
	if err != nil {
		return 0, err
	}
	if f.isJob() {
		return f.runAsJob(f, p, false)
	}
	if err := p.resume(f.stateFlag, state.Sources{Probe: f.Place.qualify(argv)}); err != nil {
		return 0, err
	}
	p.expireByDefault()
	p.connect()
	first := time.Second
	last := 30 * time.Second
	override(&first, probe.Every)
	override(&last, probe.Every)
	return p.watch(&poll.Subject{
		Options: p.options, State: p.state, Probe: program,
		FirstPause: first, LastPause: last, Grace: time.Duration(probe.Grace),
		DoneExit: probe.DoneExit, FailedExit: probe.FailedExit, WaitingExit: probe.WaitingExit,
	}), nil
}

func (f *probeFlags) check(options *subject.Options) error {
	if options.Select.All && !f.Changes {
		return errors.New("say what to wait for: --done RE, --failed RE, --match RE or --changes; " +
			"to wait until the probe succeeds, --done-exit 0")
	}
	if len(f.Waiting) > 0 && !options.AwaitsSuccess {
		return errors.New("--waiting only holds back DONE; add --done RE, or --done-exit 0")
	}
	for _, code := range f.WaitingExit {
		if slices.Contains(f.DoneExit, code) || slices.Contains(f.FailedExit, code) {
			return fmt.Errorf("exit code %d cannot mean both waiting and the end; list it once", code)
		}
	}
	return nil
}
