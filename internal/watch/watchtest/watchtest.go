// Package watchtest runs a watch on fake time, for the tests of any subject.
package watchtest

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"evt/internal/agent/hostmodel"
	"evt/internal/watch"
)

// A Record is all that a watch printed, and how it ended.
type Record struct {
	start  time.Time
	Writes []hostmodel.Write
	Exit   int
}

func (r *Record) Write(text []byte) (int, error) {
	r.Writes = append(r.Writes, hostmodel.Write{At: time.Since(r.start), Text: string(text)})
	return len(text), nil
}

// Text returns the whole output.
func (r *Record) Text() (all string) {
	for _, w := range r.Writes {
		all += w.Text
	}
	return all
}

// Play runs the watch that build makes. Its context ends after the watch.
func Play(t *testing.T, build func(ctx context.Context) watch.Config) *Record {
	t.Helper()
	t.Setenv("EVT_DIR", t.TempDir())
	r := new(Record)
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		config := build(ctx)
		r.start = time.Now()
		config.Outbox.Output = r
		r.Exit = watch.Run(config).Exit
		cancel()
		time.Sleep(time.Minute)
	})
	return r
}

// Expect checks each write's time, and that it holds the given text.
func (r *Record) Expect(t *testing.T, exit int, writes ...hostmodel.Write) {
	t.Helper()
	ok := r.Exit == exit && len(r.Writes) == len(writes)
	for i := 0; ok && i < len(writes); i++ {
		ok = r.Writes[i].At == writes[i].At && strings.Contains(r.Writes[i].Text, writes[i].Text)
	}
	if !ok {
		t.Errorf("got exit %d and %q\nwant exit %d and %q", r.Exit, r.Writes, exit, writes)
	}
}
