package checks

import (
	"context"
	"net"
	"os"
	"syscall"
	"testing"
	"time"

	"evt/internal/agent/hostmodel"
	"evt/internal/sys/ready"
	"evt/internal/watch"
	"evt/internal/watch/outbox"
	"evt/internal/watch/subject"
	"evt/internal/watch/watchtest"
)

// play watches, for a minute of fake time, a check that gives err.
func play(t *testing.T, err error) *watchtest.Record {
	t.Helper()
	check, _ := ready.Command("probe", func(context.Context, string) error { return err })
	return watchtest.Play(t, func(context.Context) watch.Config {
		return watch.Config{
			Subjects:      []subject.Subject{&Subject{Checks: ready.Checks{check}}},
			Timeout:       time.Minute,
			AwaitsVerdict: true,
			Outbox:        outbox.Config{Valves: outbox.DefaultValves()},
		}
	})
}

func TestADeniedConnectionIsUnknownAtOnce(t *testing.T) {
	denied := &net.OpError{Op: "dial", Err: os.NewSyscallError("socket", syscall.EPERM)}
	play(t, denied).Expect(t, 3, hostmodel.Write{Text: "sandbox"})
}

func TestAnOrdinaryFailureIsSilentUntilTheEnd(t *testing.T) {
	play(t, &ready.ExitError{Code: 1}).Expect(t, 124, hostmodel.Write{At: time.Minute, Text: "--ready probe: exit 1"})
}

func TestALastingRefusalGetsOneNote(t *testing.T) {
	got := play(t, &ready.ExitError{Code: 127})
	if got.Exit != 124 || len(got.Writes) != 2 || got.Writes[0].At < ready.RefusalTime || got.Writes[0].At > 20*time.Second {
		t.Errorf("got %q", got.Writes)
	}
}
