package watch_test

import (
	"context"
	"io"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"evt/internal/agent/hostmodel"
	"evt/internal/text/match"
	"evt/internal/text/scan"
	"evt/internal/watch"
	"evt/internal/watch/outbox"
	"evt/internal/watch/stdin"
	"evt/internal/watch/subject"
	"evt/internal/watch/watchtest"

	"golang.org/x/sys/unix"
)

// A step is something that happens a while after the step before.
type step struct {
	after  time.Duration
	text   string
	ends   bool
	signal unix.Signal
}

func lines(after time.Duration, text ...string) step {
	return step{after: after, text: strings.Join(text, "\n") + "\n"}
}

func eof(after time.Duration) step { return step{after: after, ends: true} }

// script is an input that plays steps.
type script struct {
	ctx     context.Context
	steps   []step
	signals chan os.Signal
	// given is the text that was read.
	given []string
}

func (s *script) Read(space []byte) (int, error) {
	if len(s.steps) > 0 && subject.Sleep(s.ctx, s.steps[0].after) {
		next := s.steps[0]
		s.steps = s.steps[1:]
		if next.after > 0 {
			// Whatever else is due at this instant goes first.
			synctest.Wait()
		}
		switch {
		case next.ends:
			return 0, io.EOF
		case next.signal == 0:
			s.given = append(s.given, next.text)
			return copy(space, next.text), nil
		}
		s.signals <- next.signal
	}
	<-s.ctx.Done()
	return 0, io.ErrClosedPipe
}

// setup is a watch on standard input.
type setup struct {
	outbox.Config
	subject.Options
	timeout time.Duration
}

type played struct {
	*watchtest.Record
	given []string
}

func play(t *testing.T, c setup, steps ...step) played {
	t.Helper()
	input := &script{steps: steps}
	c.Format.Locate = scan.Locator(c.Select)
	c.Window = c.Valves.Window
	record := watchtest.Play(t, func(ctx context.Context) watch.Config {
		input.ctx = ctx
		input.signals = make(chan os.Signal, 1)
		return watch.Config{
			Subjects: []subject.Subject{&stdin.Subject{Options: c.Options, Input: input}}, Signals: input.signals,
			Outbox: c.Config, Timeout: c.timeout, AwaitsVerdict: c.AwaitsVerdict, Rearm: "re-arm",
		}
	})
	return played{record, input.given}
}

func at(when time.Duration, text string) hostmodel.Write {
	return hostmodel.Write{At: when, Text: text}
}

const ms = time.Millisecond

// filter is a watch for --match ERROR that a flood ends.
func filter() setup {
	return setup{
		Config:  outbox.Config{Valves: outbox.DefaultValves(), CountsEvents: true},
		Options: subject.Options{Select: scan.Options{Match: scan.Test{Patterns: match.MustParse("ERROR")}, Traces: true}},
		timeout: 290 * time.Second,
	}
}

// awaiting adds --done READY --failed FATAL.
func awaiting(c setup) setup {
	c.Select.Done.Patterns = match.MustParse("READY")
	c.Select.Failed.Patterns = match.MustParse("FATAL")
	c.AwaitsVerdict = true
	c.AwaitsSuccess = true
	c.Mutes = true
	c.timeout = 1790 * time.Second
	return c
}
