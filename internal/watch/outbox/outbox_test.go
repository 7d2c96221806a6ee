package outbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"evt/batch"
	"evt/emit"
	"evt/internal/record/state"
	"evt/internal/watch/subject"
)

// A bench is the reader, the disk and the only source of an Outbox. It logs what happens, and when.
type bench struct {
	*Outbox
	start time.Time
	// write and store, if set, give the result of each. Either may block.
	write, store func() error
	holdUntil    time.Time
	added        int64

	mu  sync.Mutex
	log []string
}

func onBench(t *testing.T, configure func(*Config, *bench), test func(*bench), want ...string) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		b := &bench{start: time.Now()}
		// With a log of the user's, cut lines need no file of their own.
		config := Config{Valves: DefaultValves(), Output: b, Log: "app.log", LogFailed: func() bool { return false }}
		config.Format.Locate = batch.LocateNothing
		configure(&config, b)
		b.Outbox = Open(config)
		b.WithLock(func(sink subject.LockedSink) { sink.AddSource(b) })
		test(b)
		time.Sleep(time.Hour)
		select {
		case <-b.closing:
		default:
			b.Close()
		}
		synctest.Wait()
		if !slices.Equal(b.log, want) {
			t.Errorf("got  %q\nwant %q", b.log, want)
		}
	})
}

func asItIs(*Config, *bench) {}

func (b *bench) record(what ...string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.log = append(b.log, time.Since(b.start).String()+" "+strings.Join(what, " "))
}

func (b *bench) Write(text []byte) (int, error) {
	if b.write != nil {
		return 0, b.write()
	}
	b.record(strings.ReplaceAll(strings.TrimSpace(string(text)), "\n", "|"))
	return len(text), nil
}

func (b *bench) HoldUntil(time.Time) time.Time { return b.holdUntil }

func (b *bench) Flush(subject.LockedSink) {}

func (b *bench) Checkpoint(*emit.Verdict) func() error { return b.store }

// add selects a line, and then lets time pass.
func (b *bench) add(text string, pause time.Duration) (blocked time.Duration) {
	b.added++
	blocked = b.WithLock(func(sink subject.LockedSink) { sink.Add([]batch.Line{{Text: []byte(text), Offset: b.added}}) })
	time.Sleep(pause)
	return blocked
}

// expire ends the watch as its timeout does.
func (b *bench) expire() {
	ctx, cancel := context.WithCancelCause(context.Background())
	cancel(subject.ErrExpired)
	b.Close()
	if err := b.Finish(ctx, Last{Outcome: subject.Says(emit.Expired, "time is up")}); err != nil {
		b.record(err.Error())
	}
}

func logStores(_ *Config, b *bench) {
	b.store = func() error {
		b.record("stored")
		return nil
	}
}

func TestProgressIsStoredOnlyAfterItsLinesAreWritten(t *testing.T) {
	onBench(t, logStores, func(b *bench) {
		b.add("a", 100*time.Millisecond)
		b.WithLock(subject.LockedSink.RequestCheckpoint)
		b.add("b", 300*time.Millisecond)
		b.WithLock(subject.LockedSink.RequestCheckpoint)
	}, "200ms a|b", "200ms stored", "1.2s stored")
}

func TestFailedWriteStopsTheOutboxAndStoresNothing(t *testing.T) {
	onBench(t, func(c *Config, b *bench) {
		logStores(c, b)
		b.write = func() error { return errors.New("disk full") }
	}, func(b *bench) {
		b.add("a", 0)
		b.record((<-b.Stopped()).Err.Error())
	}, "200ms disk full")
}

func TestFailedStoreIsNotedOnce(t *testing.T) {
	onBench(t, func(_ *Config, b *bench) {
		b.store = func() error { return errors.New("disk full") }
	}, func(b *bench) {
		b.add("a", time.Second)
		b.add("b", 0)
	}, "200ms a", "200ms (… the state was not saved, so a re-arm may repeat lines: disk full)", "1.2s b")
}

func TestSourceCanHoldAnEventAndLetItGo(t *testing.T) {
	onBench(t, func(_ *Config, b *bench) { b.holdUntil = b.start.Add(time.Minute) }, func(b *bench) {
		b.add("a", time.Second)
		b.WithLock(func(subject.LockedSink) { b.holdUntil = time.Time{} })
	}, "1s a")
}

func TestOnlyAnUrgentNoteMakesAnEvent(t *testing.T) {
	onBench(t, asItIs, func(b *bench) {
		b.WithLock(func(sink subject.LockedSink) { sink.Note("minor", false) })
		time.Sleep(time.Second)
		b.WithLock(func(sink subject.LockedSink) { sink.Note("urgent", true) })
	}, "1s (… minor)|(… urgent)")
}

func TestFloodMutesUntilAQuietMinute(t *testing.T) {
	onBench(t, func(c *Config, _ *bench) {
		c.FloodEvents = 1
		c.Mutes = true
	}, func(b *bench) {
		b.add("a", time.Second)
		b.add("b", time.Second)
		b.add("c", 2*time.Minute)
		b.add("d", 0)
	}, "200ms a",
		"1.2s (… muted: too many events, the limit is 1 in 1m; matches are saved until a minute passes without one)|(… 1 more line in app.log)",
		"2m2.2s d|(… 1 more line in app.log)")
}

func TestRepeatsAreCountedEverMoreRarely(t *testing.T) {
	onBench(t, func(c *Config, _ *bench) { c.Dedupe = new(state.Dedupe) }, func(b *bench) {
		for i := range 5 {
			b.add(fmt.Sprint("retry ", i), 40*time.Second)
		}
	}, "200ms retry 0", "1m40s (… 2 more like: retry 1)", "4m0s (… 2 more like: retry 3)")
}

func TestSlowReaderBlocksTheSubjectWhenNothingLimitsAnEvent(t *testing.T) {
	onBench(t, func(c *Config, b *bench) {
		c.Valves = Valves{}
		b.write = func() error {
			time.Sleep(time.Second)
			return nil
		}
	}, func(b *bench) {
		b.add("a", time.Millisecond)
		b.record(b.add(strings.Repeat("x", 2<<20), 0).String())
	}, "1s 999ms")
}

func TestStuckDiskStillLetsOneVerdictOut(t *testing.T) {
	onBench(t, func(_ *Config, b *bench) {
		b.store = func() error {
			time.Sleep(time.Minute)
			return nil
		}
	}, func(b *bench) {
		b.add("a", time.Second)
		b.expire()
	}, "200ms a", "2s (… a disk or a search is stuck, so lines may be missed or come again)|EXPIRED: time is up (after 2s)")
}

func TestStuckReaderIsGivenUpOn(t *testing.T) {
	onBench(t, func(_ *Config, b *bench) {
		b.write = func() error {
			time.Sleep(time.Minute)
			return nil
		}
	}, (*bench).expire, "1s "+ErrStuck.Error())
}
