package subject_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"evt/emit"
	"evt/internal/text/line"
	"evt/internal/text/match"
	"evt/internal/text/scan"
	"evt/internal/watch/subject"
	"evt/internal/watch/subject/subjecttest"
)

func awaiting() subject.FeedConfig {
	return subject.FeedConfig{Options: subject.Options{
		AwaitsVerdict: true,
		Stall:         time.Minute,
		Select: scan.Options{
			Match:  scan.Test{Patterns: match.MustParse("ERROR")},
			Done:   scan.Test{Patterns: match.MustParse("READY")},
			Failed: scan.Test{Patterns: match.MustParse("FATAL")},
		},
	}}
}

// A step is what a subject's reader does with the lock. The steps of a test come ten seconds apart.
type step = func(*subject.LockedFeed)

func take(stream, text string) step {
	end := strings.LastIndexByte(text, '\n') + 1
	return func(feed *subject.LockedFeed) {
		feed.Take(stream, line.Text{Block: []byte(text[:end]), Unfinished: []byte(text[end:])})
	}
}

func run(ctx context.Context, feed *subject.Feed, steps ...step) subject.Result {
	return feed.Run(ctx, func(ctx context.Context) {
		for _, step := range steps {
			feed.WithLock(step)
			subject.Sleep(ctx, 10*time.Second)
		}
		<-ctx.Done()
	})
}

func TestWhatDecidesAndWhen(t *testing.T) {
	t.Parallel()
	needTwo := func(feed *subject.LockedFeed) { feed.SetNeed(2) }
	hold := func(feed *subject.LockedFeed) { feed.HoldDone(true) }
	release := func(feed *subject.LockedFeed) { feed.HoldDone(false) }
	behind := func(feed *subject.LockedFeed) { feed.SetBehind(true) }
	resumeDone := func(feed *subject.LockedFeed) { feed.ResumeDoneLines("a", 1) }
	resumeSilence := func(feed *subject.LockedFeed) { feed.ResumeSilence(time.Now().Add(-55 * time.Second)) }
	for want, steps := range map[string][]step{
		"0s DONE a line matched --done":              {take("a", "READY\n")},
		"1s DONE a line matched --done":              {take("a", "READY> ")},
		"20s DONE a line matched --done":             {hold, take("a", "READY\n"), release},
		"20s FAILED a line matched --failed":         {hold, take("a", "READY\n"), take("b", "FATAL\n")},
		"30s DONE 2 files had their done line":       {needTwo, take("a", "READY\n"), take("a", "READY\n"), take("b", "READY\n")},
		"0s DONE an earlier watch saw the done line": {resumeDone},
		"1m10s STALLED no progress for 1m":           {take("a", "1\n"), take("b", "2\n")},
		"5s STALLED no progress for 1m":              {resumeSilence},
		"1m20s STALLED no progress for 1m":           {behind, behind, (*subject.LockedFeed).Reconnected},
		"1h0m0s":                                     {behind},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			start := time.Now()
			outcome, _ := run(ctx, subject.NewFeed(new(subjecttest.Sink), awaiting()), steps...).Decided()
			got := strings.TrimSpace(fmt.Sprint(time.Since(start), " ", outcome.Word, " ", outcome.Reason))
			if got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestFeedTakesNothingAfterRun(t *testing.T) {
	t.Parallel()
	sink := new(subjecttest.Sink)
	feed := subject.NewFeed(sink, awaiting())
	result := feed.Run(t.Context(), func(context.Context) { feed.WithLock(take("", "ERROR 1\n")) })
	if open := feed.WithLock(take("", "ERROR 2\n")); open || !result.ReadEnded || !slices.Equal(sink.Lines, []string{"ERROR 1"}) {
		t.Errorf("open is %v, ReadEnded %v, and the lines are %q", open, result.ReadEnded, sink.Lines)
	}
}

func TestExpiredWatchSaysWhatIsMissingAndKeepsAHeldDoneLine(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeoutCause(t.Context(), 30*time.Second, subject.ErrExpired)
		defer cancel()
		feed := subject.NewFeed(new(subjecttest.Sink), awaiting())
		outcome := run(ctx, feed, func(feed *subject.LockedFeed) { feed.SetNeed(3) }, take("a", "READY\n")).Undecided(ctx)
		if !slices.Equal(outcome.Details, []string{"1 of 3 files have their done line"}) || len(outcome.Deciding) != 1 {
			t.Errorf("got %+v", outcome)
		}
	})
}

func TestCheckpointSeesHowFarTheLinesHaveCome(t *testing.T) {
	t.Parallel()
	const old, fresh, rest = "ERROR old\n", "ERROR new\nFATAL\n", "ERROR for a later watch\n"
	var scanned, delivered int64
	config := awaiting()
	config.Checkpoint = func(progress *subject.Progress, _ *emit.Verdict) func() error {
		scanned = progress.Scanned("a")
		delivered = progress.Delivered("a")
		return nil
	}
	sink := new(subjecttest.Sink)
	replay := func(feed *subject.LockedFeed) { feed.Replay("a", line.Text{Block: []byte(old)}) }
	synctest.Test(t, func(t *testing.T) { run(t.Context(), subject.NewFeed(sink, config), replay, take("a", fresh+rest)) })
	sink.Sources[0].Checkpoint(nil)
	if scanned != int64(len(old+fresh)) || delivered == 0 || delivered > int64(len(old)) || !slices.Equal(sink.Lines, []string{"ERROR new"}) {
		t.Errorf("scanned to %d, delivered to %d, and reported %q", scanned, delivered, sink.Lines)
	}
}

func TestEventsCanBeHeldForAVerdict(t *testing.T) {
	t.Parallel()
	sink := new(subjecttest.Sink)
	feed := subject.NewFeed(sink, awaiting())
	verdictAt := time.Now().Add(time.Hour)
	feed.Run(t.Context(), func(context.Context) {
		feed.WithLock(func(feed *subject.LockedFeed) {
			feed.HoldEventsUntil(verdictAt)
			if got := sink.Sources[0].HoldUntil(time.Now()); !got.Equal(verdictAt) {
				t.Errorf("events are held until %v", got)
			}
		})
	})
}

// Otherwise a match just before a failed line is printed by itself, and again in the cause.
func TestEventsWaitWhileTheOutcomeIsWorkedOut(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		sink := new(subjecttest.Sink)
		run(t.Context(), subject.NewFeed(sink, awaiting()), take("a", "ERROR one\nFATAL\n"))
		if now := time.Now(); !sink.Sources[0].HoldUntil(now).After(now) {
			t.Error("the match would go out before the verdict")
		}
	})
}

func TestManyStreamsShareTheEvidence(t *testing.T) {
	t.Parallel()
	const streams = 200
	random := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields("shard queue upload retry panel token cache layer volume timeout rollback session")
	var varied strings.Builder
	for range 300 {
		for range 3 + random.IntN(9) {
			varied.WriteString(words[random.IntN(len(words))] + " ")
		}
		varied.WriteString("\n")
	}
	feed := subject.NewFeed(new(subjecttest.Sink), awaiting())
	result := feed.Run(t.Context(), func(context.Context) {
		for i := range streams {
			feed.WithLock(take(fmt.Sprint(i), varied.String()))
		}
		feed.WithLock(take("117", "panic: nil map\n"))
	})
	lines := result.Cause()
	if len(lines) > 40*streams || string(lines[0].Text) != "panic: nil map" {
		t.Errorf("got %d lines, and first %q", len(lines), lines[0].Text)
	}
}
