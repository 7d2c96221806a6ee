package cli

import (
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"github.com/mattn/go-isatty"

	"evt/emit"
	"evt/internal/record/spool"
	"evt/internal/record/state"
	"evt/internal/sys/proc"
	"evt/internal/text/scan"
	"evt/internal/text/spell"
	"evt/internal/watch"
	"evt/internal/watch/outbox"
	"evt/internal/watch/subject"
)

// The default timeouts end just inside the hosts' deadlines of 5 and 30 minutes.
const (
	watchTimeout   = 4*time.Minute + 50*time.Second
	verdictTimeout = 29*time.Minute + 50*time.Second
)

const (
	// uncutLineMemory makes the collector keep up when lines of 16 MiB print whole.
	uncutLineMemory = 72 << 20
	// bellTime is how long a wait must be for a person to have looked away.
	bellTime = 10 * time.Second
)

// A plan is a watch whose shared flags have been checked.
type plan struct {
	watch.Config
	flags   *watchFlags
	options subject.Options
	state   *state.File
	// hidesStatus says that there is to be no status line, as when --tee has standard error.
	hidesStatus bool
}

// plan makes a watch that has no default expiry.
func (f *watchFlags) plan(rules state.Rules, extra awaiting) (*plan, error) {
	valves := f.Valves.valves(f.JSON)
	o, err := optionsOf(rules, extra, valves.Window)
	if err != nil {
		return nil, err
	}
	valves.Mutes = o.AwaitsVerdict
	valves.HoldsBursts = o.AwaitsVerdict && f.Valves.Flood == nil && !f.Valves.NoLimits
	p := &plan{flags: f, options: o, state: new(state.File)}
	p.AwaitsVerdict = o.AwaitsVerdict
	p.Rearm = "re-arm with the same command if still needed"
	p.Outbox = outbox.Config{Valves: valves, Format: emit.Format{JSON: f.JSON}, SaveLimit: spool.Limit}
	override(&p.Timeout, f.Valves.Timeout)
	if rules.Dedupe {
		p.Outbox.Dedupe = &p.state.Dedupe
	}
	return p, nil
}

// defaultPlan awaits a verdict, for a command that has none of a watch's flags.
func defaultPlan(output outputFlags) (*plan, error) {
	flags := &watchFlags{outputFlags: output}
	return flags.plan(flags.rules(), awaiting{verdict: true})
}

// expireByDefault is for a watch whose end harms nothing.
func (p *plan) expireByDefault() {
	switch valves := p.flags.Valves; {
	case valves.Timeout != nil, valves.NoLimits:
	case p.AwaitsVerdict:
		p.Timeout = verdictTimeout
	default:
		p.Timeout = watchTimeout
	}
}

// resume takes over the state file, if there is one.
func (p *plan) resume(flag stateFlag, sources state.Sources) (err error) {
	if flag.State == "" {
		return nil
	}
	p.state, err = state.Open(string(flag.State), sources)
	if err != nil {
		return fmt.Errorf("--state %s: %w", flag.State, err)
	}
	p.Wanted = p.state.Wanted()
	if p.Outbox.Dedupe != nil {
		p.Outbox.Dedupe = &p.state.Dedupe
	}
	return nil
}

// connect catches signals, and ties the watch to standard output and the terminal.
// Subjects are made after it, from the plan's options or from others.
func (p *plan) connect(others ...*subject.Options) {
	p.Signals = proc.NotifyEnding()
	p.ReaderGone = emit.ReaderGone(os.Stdout)
	p.Outbox.Output = os.Stdout
	colour := os.Getenv("NO_COLOR") == ""
	var onBlock func([]byte)
	if isCapableTerminal(os.Stderr) && !p.hidesStatus {
		status := emit.NewStatus(os.Stderr, os.Stdout, p.Timeout, colour)
		p.Outbox.Output = status
		p.OnPrinted = status.Close
		onBlock = status.Observe
	}
	var selections []scan.Options
	for _, o := range append(others, &p.options) {
		o.OnBlock = onBlock
		selections = append(selections, o.Select)
		p.Outbox.CountsEvents = p.Outbox.CountsEvents || o.Select.Reports()
	}
	format := &p.Outbox.Format
	format.Colour = colour && isCapableTerminal(os.Stdout) && !format.JSON
	format.Locate = scan.Locator(selections...)
	if p.Outbox.Width == 0 && p.Outbox.Bytes == 0 {
		debug.SetMemoryLimit(uncutLineMemory)
	}
}

// watch runs to the verdict, and returns the exit code.
func (p *plan) watch(subjects ...subject.Subject) int {
	p.Subjects = subjects
	if spent := p.state.Spent; spent != nil {
		outcome := subject.Says(emit.Unknown, "this state is spent",
			fmt.Sprintf("%s ago it gave %s (%s)", spell.Duration(time.Since(spent.At)), spent.Word, spent.Reason),
			"delete it to watch anew: rm "+spell.ShellWord(p.state.Path()))
		p.Subjects = []subject.Subject{subject.Settled{Outcome: outcome}}
		p.Outbox.Dedupe = nil
	}
	began := time.Now()
	result := p.run()
	if time.Since(began) >= bellTime && result.Exit < emit.Interrupted.Exit() && isCapableTerminal(os.Stderr) {
		fmt.Fprint(os.Stderr, "\a")
	}
	return result.Exit
}

func (p *plan) run() watch.Result {
	result := watch.Run(p.Config)
	if result.WriteError != nil {
		// With standard output broken, this is the only way not to end in silence.
		fmt.Fprintln(os.Stderr, "evt: cannot print:", result.WriteError)
	}
	return result
}

// settle prints an outcome that is known without watching, and returns the exit code.
func (p *plan) settle(outcome subject.Outcome) int {
	p.Outbox.CountsEvents = false
	return p.watch(subject.Settled{Outcome: outcome})
}

func isCapableTerminal(file *os.File) bool {
	return isatty.IsTerminal(file.Fd()) && os.Getenv("TERM") != "dumb"
}

func isRegular(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}

func sameFile(a, b *os.File) bool {
	first, firstErr := a.Stat()
	second, secondErr := b.Stat()
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
