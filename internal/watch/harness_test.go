package watch

import (
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/hostmodel"
	"evt/internal/match"
	"evt/internal/scan"
	"evt/internal/source"
)

// A step is something that happens a while after the step before.
type step struct {
	after  time.Duration
	fact   source.Fact
	signal unix.Signal
}

func lines(after time.Duration, text ...string) step {
	return step{after: after, fact: source.Text{Block: []byte(strings.Join(text, "\n") + "\n")}}
}

func eof(after time.Duration) step { return step{after: after, fact: source.InputEnded{}} }

// script is a source that plays steps.
type script struct {
	source.Passive
	steps   []step
	signals chan os.Signal
	stopped chan struct{}
	// taken holds the facts that were handed over before the watch ended.
	taken []source.Fact
}

func (s *script) Watch(report source.Report) {
	for _, next := range s.steps {
		if next.after > 0 {
			select {
			case <-time.After(next.after):
			case <-s.stopped:
				return
			}
			// Whatever else is due at this instant goes first.
			synctest.Wait()
		}
		select {
		case <-s.stopped:
			return
		default:
		}
		if next.signal != 0 {
			s.signals <- next.signal
			return
		}
		s.taken = append(s.taken, next.fact)
		report(next.fact)
	}
}

func (s *script) Stop(unix.Signal) { close(s.stopped) }

// outcome is all that a watch printed, and how it ended.
type outcome struct {
	start  time.Time
	writes []hostmodel.Write
	exit   int
	taken  []source.Fact
	stored []byte
}

func (o *outcome) Write(text []byte) (int, error) {
	o.writes = append(o.writes, hostmodel.Write{At: time.Since(o.start), Text: string(text)})
	return len(text), nil
}

func (o *outcome) text() (all string) {
	for _, w := range o.writes {
		all += w.Text
	}
	return all
}

// play runs a watch on fake time.
func play(t *testing.T, config Config, steps ...step) *outcome {
	t.Helper()
	t.Setenv("TMPDIR", t.TempDir())
	o := new(outcome)
	synctest.Test(t, func(*testing.T) {
		o.start = time.Now()
		s := &script{steps: steps, signals: make(chan os.Signal, 1), stopped: make(chan struct{})}
		store := func(progress []byte) error { o.stored = progress; return nil }
		o.exit = Run(config, s, World{Output: o, Signals: s.signals, Store: store}).Exit
		time.Sleep(time.Second)
		o.taken = s.taken
	})
	return o
}

// expect checks each write's time, and that it holds the given text.
func (o *outcome) expect(t *testing.T, exit int, writes ...hostmodel.Write) {
	t.Helper()
	ok := o.exit == exit && len(o.writes) == len(writes)
	for i := 0; ok && i < len(writes); i++ {
		ok = o.writes[i].At == writes[i].At && strings.Contains(o.writes[i].Text, writes[i].Text)
	}
	if !ok {
		t.Errorf("got exit %d and %q\nwant exit %d and %q", o.exit, o.writes, exit, writes)
	}
}

func at(when time.Duration, text string) hostmodel.Write {
	return hostmodel.Write{At: when, Text: text}
}

const ms = time.Millisecond

// filter is the default watch for --match ERROR.
func filter() Config {
	c := Config{Valves: DefaultValves(), Select: scan.Options{Match: match.MustParse("ERROR"), Traces: true}}
	c.Valves.Timeout = 290 * time.Second
	return c
}

// awaiting adds --done READY --failed FATAL.
func awaiting(c Config) Config {
	c.Select.Done, c.Select.Failed = match.MustParse("READY"), match.MustParse("FATAL")
	c.AwaitsVerdict, c.AwaitsSuccess, c.Valves.Timeout = true, true, 1790*time.Second
	return c
}
