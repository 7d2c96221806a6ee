package cli

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-isatty"

	"evt/internal/manual"
	"evt/internal/proc"
	"evt/internal/scan"
	"evt/internal/source"
	"evt/internal/spool"
	"evt/internal/state"
	"evt/internal/watch"
)

// A plan is a watch whose flags have all been checked.
type plan struct {
	config watch.Config
	world  watch.World
	// start is called once signals are being caught.
	start func() source.Source
}

func (f *filterFlags) plan([]string) (*plan, error) {
	config, err := f.Common.config(awaiting{})
	if err != nil {
		return nil, err
	}
	if isatty.IsTerminal(os.Stdin.Fd()) {
		return nil, errors.New("nothing is piped in\n\n" + manual.Usage(describe()))
	}
	config.Valves.Once, config.QuietEOF = f.Once.Once, f.QuietEOF
	stdin := source.Stdin{Input: source.SettledReader{File: os.Stdin}}
	log, err := f.Log.open(&config)
	if err != nil {
		return nil, err
	}
	if log != nil {
		if sameRegularFile(log, os.Stdin) {
			return nil, errors.New("--log names the file that is being read, which would grow without end")
		}
		stdin.Log = log
	}
	proc.Widen(os.Stdin)
	return &plan{config: config, start: func() source.Source { return stdin }}, nil
}

func sameRegularFile(a, b *os.File) bool {
	first, err := a.Stat()
	if err != nil {
		return false
	}
	second, err := b.Stat()
	return err == nil && first.Mode().IsRegular() && os.SameFile(first, second)
}

func (f logFlag) open(config *watch.Config) (*os.File, error) {
	if f.Log == "" {
		return nil, nil
	}
	config.Log = absolute(string(f.Log))
	log, err := spool.Append(config.Log)
	if err != nil {
		return nil, fmt.Errorf("--log: %w", err)
	}
	return log, nil
}

func absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil {
		return whole
	}
	return path
}

func (f *runFlags) plan(argv []string) (*plan, error) {
	config, err := f.Common.config(awaiting{verdict: true})
	if err != nil {
		return nil, err
	}
	spec, job := proc.Spec{Argv: argv}, &watch.Job{Kill: f.Kill}
	if spec.Log, err = f.Log.open(&config); err != nil {
		return nil, err
	}
	if spec.Log == nil {
		// The job's output and the lines cut from events share one allowance.
		if f.Common.Select.reports() {
			config.SaveLimit /= 2
		}
		spec.LogLimit = config.SaveLimit
		if spec.Log, err = spool.Create("run-*.log"); err != nil {
			job.LogError = err.Error()
		}
	}
	if spec.Log != nil {
		job.Log = spec.Log.Name()
	}
	config.Job = job
	return &plan{config: config, start: func() source.Source {
		started, err := proc.Start(spec)
		if spec.Log != nil {
			_ = spec.Log.Close()
		}
		if err != nil {
			return source.Unstarted{Err: err}
		}
		job.Pid = started.Pid
		return source.NewRun(started, f.Kill)
	}}, nil
}

func (f *pollFlags) plan(argv []string) (*plan, error) {
	probe := &f.Probe
	config, err := f.Common.config(awaiting{success: len(probe.DoneExit) > 0, verdict: len(probe.FailedExit) > 0, timeout: verdictTimeout})
	if err != nil {
		return nil, err
	}
	if config.Select.Waiting, err = f.Common.Select.parse("--waiting", probe.Waiting); err != nil {
		return nil, err
	}
	if err := probe.check(&config, f.Common.Select.reports()); err != nil {
		return nil, err
	}
	config.Valves.Once, config.Select.WholeAnswers = f.Once.Once, true
	if probe.Changes {
		// Each line is compared by itself.
		config.Select.All, config.Select.Traces, config.Select.Before, config.Select.After = true, false, 0, 0
	}
	config.Probe = &watch.Probe{
		DoneExit: probe.DoneExit, FailedExit: probe.FailedExit, WaitingExit: probe.WaitingExit,
		Grace: time.Duration(probe.Grace), Confirm: int(probe.Confirm),
	}
	p := &plan{config: config, start: func() source.Source {
		return &source.Poll{Argv: argv, Every: time.Duration(probe.Every), Timeout: time.Duration(probe.ProbeTimeout)}
	}}
	// Arguments may hold a secret, so the state has only their hash.
	digest := sha256.Sum256([]byte(strings.Join(argv, "\x00")))
	return p, f.State.open(p, []string{fmt.Sprintf("probe %x", digest[:8])}, watch.Polling)
}

func (f *probeFlags) check(config *watch.Config, reports bool) error {
	if !config.AwaitsVerdict && !reports && !f.Changes {
		return errors.New("say what to wait for: --done RE, --failed RE, --match RE or --changes; " +
			"to wait until the probe succeeds, --done-exit 0")
	}
	if len(f.Waiting) > 0 && !config.AwaitsSuccess {
		return errors.New("--waiting only holds back DONE; add --done RE, or --done-exit 0")
	}
	for _, code := range f.WaitingExit {
		if slices.Contains(f.DoneExit, code) || slices.Contains(f.FailedExit, code) {
			return fmt.Errorf("exit code %d cannot mean both waiting and the end; list it once", code)
		}
	}
	return nil
}

func (f *followFlags) plan([]string) (*plan, error) {
	config, err := f.Common.config(awaiting{success: f.DoneFile != "", verdict: len(f.Pid) > 0, timeout: verdictTimeout})
	if err != nil {
		return nil, err
	}
	lookBack := len(config.Select.Done)+len(config.Select.Failed) > 0
	switch {
	case slices.Contains(f.Files, "-"):
		return nil, errors.New("follow needs files by name; for standard input leave out the word follow")
	case len(f.Files) == 0 && (len(f.Pid) == 0 && f.DoneFile == "" || lookBack || f.Common.Select.reports()):
		return nil, errors.New("name a file to read: evt follow FILE; only --pid and --done-file work without one")
	}
	follow := &source.Follow{Pids: f.Pid, DoneFile: string(f.DoneFile), LookBack: lookBack}
	var sources []string
	for _, file := range f.Files {
		if name := "file " + absolute(string(file)); !slices.Contains(sources, name) {
			sources, follow.Paths = append(sources, name), append(follow.Paths, string(file))
		}
	}
	for _, pid := range f.Pid {
		sources = append(sources, fmt.Sprint("pid ", pid))
	}
	if f.DoneFile != "" {
		sources = append(sources, "done-file "+absolute(follow.DoneFile))
	}
	if f.From != nil {
		follow.From = map[string]source.From{"start": source.FromStart, "end": source.FromEnd}[*f.From]
	}
	if config.NeedsHistory() {
		follow.History = scan.HistoryBytes
	}
	config.Valves.Once, config.NameStreams = f.Once.Once, len(follow.Paths) > 1
	p := &plan{config: config}
	p.start = func() source.Source {
		follow.Saved = p.world.Memory.Follow
		return follow
	}
	return p, f.State.open(p, sources, len(follow.Paths))
}

func (f stateFlag) open(p *plan, sources []string, files int) error {
	if f.State == "" {
		return nil
	}
	if slices.Contains(sources, "file "+absolute(string(f.State))) {
		return fmt.Errorf("--state %s is also a followed file; give the state a path of its own", f.State)
	}
	file, err := state.Open(string(f.State), sources, func(progress []byte) (err error) {
		p.world.Memory, err = watch.LoadMemory(progress, files)
		return err
	})
	if err != nil {
		return fmt.Errorf("--state %s: %w", f.State, err)
	}
	p.world.Store, p.world.Wanted = file.Save, file.Wanted()
	return nil
}
