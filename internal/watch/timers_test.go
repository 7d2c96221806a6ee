package watch_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"evt/internal/record/state"
	"evt/internal/text/match"

	"golang.org/x/sys/unix"
)

func TestWindowRunsFromTheFirstLine(t *testing.T) {
	play(t, filter(), lines(time.Second, "ERROR a"), lines(199*ms, "calm", "ERROR b"), lines(2*ms, "ERROR c"), eof(time.Second)).
		Expect(t, 0, at(1200*ms, "ERROR a\nERROR b\n"), at(1401*ms, "ERROR c\n"), at(2201*ms, "ENDED: input ended (after 2s, 2 events)"))
}

func TestEventWithoutATokenWaitsAndGrows(t *testing.T) {
	c := filter()
	c.Burst = 1
	play(t, c, lines(0, "ERROR a"), lines(time.Second, "ERROR b"), lines(time.Second, "ERROR c"), lines(time.Second, "ERROR d"), eof(500*ms)).
		Expect(t, 0, at(200*ms, "ERROR a\n"), at(2700*ms, "ERROR b\nERROR c\n"), at(3500*ms, "ERROR d\nENDED"))
}

func TestExpiry(t *testing.T) {
	play(t, filter(), lines(289900*ms, "ERROR late")).Expect(t, 124, at(290*time.Second, "ERROR late\nEXPIRED: time is up (after 4m50s, 1 event); re-arm"))
	play(t, awaiting(filter()), lines(0, "1", "2", "3", "4")).Expect(t, 124, at(1790*time.Second, "2\n3\n4\nEXPIRED"))
}

func storm(length time.Duration) (steps []step) {
	for i := range int(length / (50 * ms)) {
		steps = append(steps, lines(50*ms, fmt.Sprint("ERROR ", i)))
	}
	return steps
}

func TestNonstopMatchesFloodAfterAboutThirtySeconds(t *testing.T) {
	o := play(t, filter(), storm(time.Minute)...)
	last := o.Writes[len(o.Writes)-1]
	if o.Exit != 5 || len(o.Writes) != 21 || !strings.Contains(last.Text, "FLOODED: too many events") || last.At.Round(5*time.Second) != 35*time.Second {
		t.Errorf("exit %d after %d writes, the last %q", o.Exit, len(o.Writes), last)
	}
}

func TestFloodOnlyMutesAWatchThatAwaitsAVerdict(t *testing.T) {
	steps := append(storm(time.Minute), lines(59*time.Second, "ERROR muted"), lines(61*time.Second, "ERROR heard"), lines(time.Second, "READY"), eof(0))
	o := play(t, awaiting(filter()), steps...)
	o.Writes = o.Writes[20:]
	o.Expect(t, 0, at(32750*ms, "(… muted: "), at(180200*ms, "ERROR heard\n(… 547 more lines in "), at(181*time.Second, "READY\nDONE"))
}

func TestBurstWaitsForItsPauseAndAFloodCostsFourEvents(t *testing.T) {
	c := awaiting(filter())
	c.HoldsBursts = true
	play(t, c, append(storm(3*time.Second), lines(5*time.Second, "ERROR alone"), lines(time.Second, "READY"))...).
		Expect(t, 0, at(250*ms, "ERROR 0"), at(450*ms, "ERROR 5"), at(4*time.Second, "ERROR 59"), at(8200*ms, "ERROR alone"), at(9200*ms, "DONE"))
	play(t, c, append(storm(45*time.Second), lines(0, "FATAL", "calm"))...).
		Expect(t, 1, at(250*ms, "ERROR 0"), at(450*ms, "ERROR 5"), at(10450*ms, "(… muted: "), at(45*time.Second, "FAILED"))
}

func TestUnfinishedLineDecidesAfterAPauseIfNothingCouldUndoIt(t *testing.T) {
	c := awaiting(filter())
	play(t, c, step{text: "REA"}, step{after: 5 * time.Second, text: "DY> "}).Expect(t, 0, at(6*time.Second, "READY> \nDONE"))
	c.Select.Done.Patterns = match.MustParse("epoch 10$")
	play(t, c, step{text: "epoch 10"}).Expect(t, 124, at(1790*time.Second, "has no end yet"))
}

func TestOnlyProgressResetsTheStall(t *testing.T) {
	c := filter()
	c.Stall = time.Minute
	c.Select.Exclude = match.MustParse("heartbeat")
	for text, stalledAt := range map[string]time.Duration{
		"heartbeat\n": 60, "\r30/60": 70, "30/60\r": 70, "\x1b[1G\x1b[0K30/60": 70, "\x1b[2Aa 1/2\nb 1/2\n": 70, "waiting\n": 160, ".": 160,
	} {
		t.Run(text, func(t *testing.T) {
			play(t, c, slices.Repeat([]step{{after: 10 * time.Second, text: text}}, 10)...).Expect(t, 4, at(stalledAt*time.Second, "STALLED"))
		})
	}
	var moving []step
	for i := range 10 {
		moving = append(moving, step{after: 10 * time.Second, text: fmt.Sprintf("\r%d/3", i%3)})
	}
	play(t, c, moving...).Expect(t, 4, at(160*time.Second, "STALLED"))
}

func TestStallCountsFromTheLastOutput(t *testing.T) {
	c := filter()
	c.Stall = time.Minute
	play(t, c, lines(50*time.Second, "step 1"), lines(50*time.Second, "step 2")).Expect(t, 4, at(160*time.Second, "step 2\nSTALLED"))
}

func TestHeartbeatCountsFromTheLastEvent(t *testing.T) {
	c := filter()
	c.Heartbeat = time.Minute
	play(t, c, lines(90*time.Second, "ERROR a"), eof(70*time.Second)).
		Expect(t, 0, at(time.Minute, "(… still watching"), at(90200*ms, "ERROR a"), at(150200*ms, "(… still watching"), at(160*time.Second, "1 event"))
}

func TestOnceEndsInTheSameWrite(t *testing.T) {
	c := filter()
	c.Once = true
	steps := []step{lines(0, "ERROR a"), lines(100*ms, "ERROR b"), lines(time.Second, "ERROR c")}
	play(t, c, steps...).Expect(t, 0, at(200*ms, "ERROR a\nERROR b\nENDED"))
	play(t, awaiting(c), steps...).Expect(t, 6, at(200*ms, "ERROR a\nERROR b\nPENDING"))
}

func TestRepeatsAreCountedAtDoublingIntervals(t *testing.T) {
	c := filter()
	c.Dedupe = new(state.Dedupe)
	c.timeout = 0
	var steps []step
	for i := range 45 {
		steps = append(steps, lines(10*time.Second, fmt.Sprintf("ERROR db timeout after %dms", i)))
	}
	play(t, c, append(steps, lines(time.Second, "ERROR disk full"), eof(time.Second))...).Expect(t, 0,
		at(10200*ms, "ERROR db timeout after 0ms"),
		at(80200*ms, "(… 6 more like: ERROR db timeout"),
		at(200200*ms, "(… 12 more like: "),
		at(440200*ms, "(… 24 more like: "),
		at(451200*ms, "ERROR disk full"),
		at(452*time.Second, "(… 45 in all like: ERROR db timeout"))
}

func TestDedupeTellsTracesApartByTheirMessages(t *testing.T) {
	c := filter()
	c.Dedupe = new(state.Dedupe)
	crash := func(message string) step {
		return lines(time.Second, "ERROR request failed", "Traceback (most recent call last):", `  File "a.py", line 1, in f`, message, "calm")
	}
	play(t, c, crash("KeyError: 1"), crash("KeyError: 2"), crash("OSError: 3"), eof(time.Second)).
		Expect(t, 0, at(1200*ms, "KeyError: 1"), at(3200*ms, "OSError: 3"), at(4*time.Second, "(… 2 in all like: KeyError: 2)"))
}

func TestSlowTraceIsStillOneEvent(t *testing.T) {
	play(t, filter(), lines(0, "ERROR x", "Traceback (most recent call last):"), lines(400*ms, `  File "a.py", line 1, in f`), lines(300*ms, "KeyError: 1"), eof(2*time.Second)).
		Expect(t, 0, at(900*ms, "ERROR x\nTraceback (most recent call last):\n  File \"a.py\", line 1, in f\nKeyError: 1\n"), at(2700*ms, "ENDED"))
}

func TestVerdictWaitsAtMostASecondForItsTrace(t *testing.T) {
	play(t, awaiting(filter()), lines(0, "FATAL x"), lines(600*ms, "\tat A.f(A.java:1)"), lines(100*ms, "later")).
		Expect(t, 1, at(700*ms, "FATAL x\n\tat A.f(A.java:1)\nFAILED"))
	endless := slices.Repeat([]step{lines(100*ms, "\tat A.f(A.java:1)")}, 50)
	play(t, awaiting(filter()), append([]step{lines(0, "FATAL x")}, endless...)...).Expect(t, 1, at(time.Second, "FAILED"))
}

func TestVerdictWaitsForTheByteBudgetUnlessSignalled(t *testing.T) {
	big := slices.Repeat([]string{"ERROR " + strings.Repeat("x", 200)}, 20)
	first := lines(0, big...)
	second := lines(250*ms, big...)
	play(t, filter(), first, second, eof(0)).Expect(t, 0, at(200*ms, "more lines"), at(700*ms, "ENDED"))
	o := play(t, filter(), first, second, step{signal: unix.SIGTERM})
	o.Expect(t, 143, at(200*ms, "more lines"), at(275*ms, "INTERRUPTED"))
	if size := len(o.Text()); size > 2800 {
		t.Errorf("%d bytes within 500 ms", size)
	}
}
