package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/record/state"
	"evt/internal/sys/proc"
	"evt/internal/sys/ready"
)

// A bench runs a Judge on fake time, and is its World.
type bench struct {
	Blind
	judge      *Judge
	start, now time.Time
	// busy makes the job use a whole core while time passes.
	busy      bool
	activity  proc.Activity
	leftovers int
	reported  int

	verdicts state.Verdicts
	// given has each verdict as "TIME WORD: reason; details | lines".
	given []string
}

func (b *bench) Activity() proc.Activity              { return b.activity }
func (b *bench) Leftovers() int                       { return b.leftovers }
func (b *bench) Reported(verdict *state.Verdict) bool { return verdict.Number <= b.reported }

func (b *bench) collect() {
	verdicts, evidence := b.judge.Publish(0)
	b.verdicts = verdicts
	all := verdicts.Standing
	if verdicts.End != nil {
		all = append(all, *verdicts.End)
	}
	for _, e := range evidence {
		i := slices.IndexFunc(all, func(v state.Verdict) bool { return v.Number == e.Number })
		if i >= 0 {
			b.given = append(b.given, b.describe(all[i], e))
		}
	}
}

func (b *bench) describe(v state.Verdict, e state.Evidence) string {
	text := fmt.Sprintf("%s %s: %s", b.now.Sub(b.start), cmp.Or(string(v.Word), "NOTE"), v.Reason)
	for _, detail := range v.Details {
		text += "; " + detail
	}
	if v.Later > 0 {
		text += fmt.Sprintf(" [%d later]", v.Later)
	}
	if v.Kills {
		text += " [kills]"
	}
	for _, l := range slices.Concat(e.Deciding, e.Lines) {
		text += " | " + l.Text
	}
	return text
}

// A step is one thing that happens to the job.
type step func(*bench)

func prints(text string) step { return func(b *bench) { b.judge.Output([]byte(text), b.now) } }

func closes(b *bench)     { b.judge.OutputClosed(b.now) }
func isStopped(b *bench)  { b.judge.AskedToStop() }
func isReported(b *bench) { b.reported = b.verdicts.Count }
func works(b *bench)      { b.busy = true }
func rests(b *bench)      { b.busy = false }

// exitsOpen is an exit while something still holds the output.
func exitsOpen(code int) step {
	return func(b *bench) { b.judge.Exited(proc.Status{Code: code}, b.now) }
}

func exits(code int) step {
	return func(b *bench) {
		exitsOpen(code)(b)
		closes(b)
	}
}

func isKilledBy(signal unix.Signal) step {
	return func(b *bench) {
		b.judge.Exited(proc.Status{Code: 128 + int(signal), Signal: signal}, b.now)
		closes(b)
	}
}

// passes lets time go by, with a tick whenever the judge asks for one.
func passes(span time.Duration) step {
	return func(b *bench) {
		for end := b.now.Add(span); b.now.Before(end); {
			next := b.judge.NextTick(b.now)
			if next.IsZero() || next.After(end) {
				next = end
			}
			if next.After(b.now) {
				if b.busy {
					b.activity.CPU += next.Sub(b.now)
				}
				b.now = next
			}
			b.judge.Tick(b.now)
			b.collect()
		}
	}
}

// sleeps lets time go by with no tick, as on a laptop that is closed.
func sleeps(span time.Duration) step {
	return func(b *bench) {
		b.now = b.now.Add(span)
		b.judge.Tick(b.now)
	}
}

func checked(round ready.Round) step { return func(b *bench) { b.judge.Checked(round, b.now) } }

func repeats(times int, steps ...step) step {
	return func(b *bench) {
		for range times {
			b.do(steps)
		}
	}
}

func (b *bench) do(steps []step) {
	for _, s := range steps {
		s(b)
		b.collect()
	}
}

var (
	holds   = checked(ready.Round{Signs: "port 1 accepts"})
	refused = checked(ready.Round{Obstacles: []string{"port 1: refused"}})
	gets401 = checked(ready.Round{Obstacles: []string{"HTTP 401"}, Refused: true})
)

const (
	second = time.Second
	milli  = time.Millisecond
	crash  = "Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\nKeyError: 'lr'\n"
)

type scenario struct {
	rules     state.Rules
	command   string
	mayBuffer bool
	steps     []step
	// want has a pattern for each verdict, in which … stands for any text.
	want []string
	// standing lists the kinds that stand at the end.
	standing []state.VerdictKind
}

func list(texts ...string) []string { return texts }

func play(t *testing.T, scenarios map[string]scenario) {
	t.Helper()
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, s)
			b.do(s.steps)
			if !slices.EqualFunc(b.given, s.want, fits) {
				t.Errorf("got\n  %s\nwant\n  %s", strings.Join(b.given, "\n  "), strings.Join(s.want, "\n  "))
			}
			var standing []state.VerdictKind
			for _, v := range b.verdicts.Standing {
				standing = append(standing, v.Kind)
			}
			if !slices.Equal(standing, s.standing) {
				t.Errorf("%v stand, want %v", standing, s.standing)
			}
		})
	}
}

func newBench(t *testing.T, s scenario) *bench {
	t.Helper()
	start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	b := &bench{start: start, now: start, activity: proc.Activity{Known: true, Count: 1}}
	config, err := Configure(state.Run{Rules: s.rules, Command: []string{"sh", "-c", s.command}, PassesVerdict: s.command == "evt"})
	if err != nil {
		t.Fatal(err)
	}
	config.MayBuffer = s.mayBuffer
	config.World = b
	b.judge = New(config, start)
	return b
}

func fits(text, pattern string) bool {
	parts := strings.Split(pattern, "…")
	rest, ok := strings.CutPrefix(text, parts[0])
	for _, part := range parts[1:] {
		var found bool
		_, rest, found = strings.Cut(rest, part)
		ok = ok && found
	}
	return ok && (rest == "" || strings.HasSuffix(pattern, "…"))
}

func stands(kinds ...state.VerdictKind) []state.VerdictKind { return kinds }
