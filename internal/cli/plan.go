package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"evt/emit"
	"evt/internal/outbox"
	"evt/internal/proc"
	"evt/internal/scan"
	"evt/internal/spool"
	"evt/internal/state"
	"evt/internal/subject"
	"evt/internal/watch"

	"github.com/mattn/go-isatty"
)

// The default timeouts end just inside the hosts' deadlines of 5 and 30 minutes.
const (
	watchTimeout   = 4*time.Minute + 50*time.Second
	verdictTimeout = 29*time.Minute + 50*time.Second
)

// uncutLineMemory makes the collector keep up when lines of 16 MiB print whole.
const uncutLineMemory = 72 << 20

// A plan is a watch whose shared flags have been checked.
type plan struct {
	watch.Config
	options subject.Options
	state   *state.File
	dedupe  bool
}

// awaiting is what a command's own flags add to --done and --failed.
type awaiting struct {
	success, verdict bool
	// timeout is the default when a verdict is awaited.
	timeout time.Duration
}

func (f *watchFlags) plan(extra awaiting) (*plan, error) {
	selection, err := f.Select.options()
	if err != nil {
		return nil, err
	}
	valves := f.Valves.valves()
	o := subject.Options{Select: selection, Stall: time.Duration(f.Valves.Stall), Window: valves.Window}
	o.AwaitsSuccess = extra.success || len(selection.Done) > 0
	o.AwaitsVerdict = extra.verdict || o.AwaitsSuccess || len(selection.Failed) > 0
	o.Select.All = !o.AwaitsVerdict && !f.Select.reports()
	valves.Mutes = o.AwaitsVerdict

	p := &plan{options: o, state: new(state.File), dedupe: f.Select.Dedupe}
	p.AwaitsVerdict, p.Rearm = o.AwaitsVerdict, "re-arm if still needed"
	p.Outbox = outbox.Config{Valves: valves, Format: emit.Format{JSON: f.JSON}, CountsEvents: true, SaveLimit: spool.Limit}
	switch {
	case f.Valves.Timeout != nil:
		p.Timeout = time.Duration(*f.Valves.Timeout)
	case f.Valves.NoLimits:
	case o.AwaitsVerdict:
		p.Timeout = extra.timeout
	default:
		p.Timeout = watchTimeout
	}
	return p, nil
}

// resume takes over the state file, if there is one.
func (p *plan) resume(flag stateFlag, sources state.Sources) (err error) {
	if flag.State == "" {
		return nil
	}
	if p.state, err = state.Open(string(flag.State), sources); err != nil {
		return fmt.Errorf("--state %s: %w", flag.State, err)
	}
	p.Wanted = p.state.Wanted()
	return nil
}

// connect catches signals, and ties the watch to standard output and the
// terminal. Subjects are made after it, from the plan's options.
func (p *plan) connect() {
	p.Signals = proc.NotifyEnding()
	p.Outbox.Output, p.ReaderGone = os.Stdout, emit.ReaderGone(os.Stdout)
	format, colour := &p.Outbox.Format, os.Getenv("NO_COLOR") == ""
	format.Colour, format.Locate = colour && isCapableTerminal(os.Stdout) && !format.JSON, scan.Locator(p.options.Select)
	if isCapableTerminal(os.Stderr) {
		status := emit.NewStatus(os.Stderr, os.Stdout, p.Timeout, colour)
		p.Outbox.Output, p.options.Saw, p.Told = status, status.Saw, status.Close
	}
	if p.Outbox.Width == 0 && p.Outbox.Bytes == 0 {
		debug.SetMemoryLimit(uncutLineMemory)
	}
}

// watch runs to the verdict, and returns the exit code.
func (p *plan) watch(subjects ...subject.Subject) int {
	if p.Subjects = subjects; p.dedupe {
		p.Outbox.Dedupe = &p.state.Dedupe
	}
	if spent := p.state.Spent; spent != nil {
		p.Subjects, p.Outbox.Dedupe = []subject.Subject{subject.Settled{Outcome: subject.Says(emit.Unknown, "this state is spent",
			fmt.Sprintf("%s ago it gave %s (%s)", emit.Duration(time.Since(spent.At)), spent.Word, spent.Reason),
			"delete the state file to watch anew")}}, nil
	}
	result := watch.Run(p.Config)
	if result.WriteError != nil {
		// With standard output broken, this is the only way not to end in silence.
		fmt.Fprintln(os.Stderr, "evt: cannot print:", result.WriteError)
	}
	return result.Exit
}

func isCapableTerminal(file *os.File) bool {
	return isatty.IsTerminal(file.Fd()) && os.Getenv("TERM") != "dumb"
}

func absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil {
		return whole
	}
	return path
}
