package judge

import (
	"fmt"
	"testing"
	"time"

	"evt/internal/record/state"
	"evt/internal/sys/ready"
)

var (
	gets500   = checked(ready.Round{Obstacles: list("HTTP 500"), ServerError: true})
	gets503   = checked(ready.Round{Obstacles: list("HTTP 503")})
	elsewhere = checked(ready.Round{Obstacles: list("port 1: refused", "the job listens on port 2"), WrongPort: true})
)

// counts prints a line each second that differs only in its number.
func counts(seconds int) step {
	return func(b *bench) {
		for i := range seconds {
			b.do([]step{prints(fmt.Sprintf("loading part %d\n", i)), refused, passes(second)})
		}
	}
}

func TestServerThatNeverComesUp(t *testing.T) {
	unready := stands(state.Unready)
	isReady := stands(state.Ready)
	play(t, map[string]scenario{
		"idle after a crash, which --kill spares": {
			rules: state.Rules{Ports: list("1"), Kill: true}, steps: []step{prints(crash), refused, passes(time.Hour)},
			want: list("15s STALLED: it has printed an error, and is idle; port 1: refused | …KeyError…"), standing: unready,
		},
		"a crash loop": {
			rules: onPort, steps: []step{works, repeats(100, prints("starting\n"+crash), refused, passes(2*second))},
			want: list("17s STALLED: it keeps printing the same error; port 1: refused | Traceback (most recent call last): |   File \"a.py\", line 1, in <module> | KeyError: 'lr'"), standing: unready,
		},
		"a lasting 500": {
			rules: onPort, steps: []step{works, repeats(100, gets500, prints("GET / 500\n"), passes(second))},
			want: list("15s STALLED: it keeps answering with an error; HTTP 500…"), standing: unready,
		},
		"a 500 that passes": {
			rules: onPort, steps: []step{repeats(10, gets500, passes(second)), repeats(300, gets503, passes(second)), holds}, want: list("5m10s DONE…"), standing: isReady,
		},
		"another port": {
			rules: onPort, steps: []step{repeats(60, elsewhere, passes(second))},
			want: list("15s STALLED: it listens on another port, and is idle; port 1: refused; the job listens on port 2"), standing: unready,
		},
		"a start of a minute with a harmless error": {
			rules: onPort, steps: []step{prints("ERROR no cache\n"), counts(60), holds}, want: list("1m0s DONE…"), standing: isReady,
		},
		"the same with no output, but work": {
			rules: onPort, steps: []step{prints(crash), refused, works, passes(time.Minute), holds}, want: list("1m0s DONE…"), standing: isReady,
		},
		"but not of any length, though it can still become ready": {
			rules: onPort, steps: []step{prints("ERROR no cache\n"), counts(200), holds},
			want: list("2m0s STALLED: it has printed an error, and is not up 2m later…", "3m20s DONE…"), standing: isReady,
		},
		"a slow start with no sign of trouble": {rules: onPort, steps: []step{prints("WARNING slow\n"), refused, passes(time.Hour)}},
		"another error is news": {
			rules: onPort, steps: []step{prints(crash), refused, passes(time.Minute), prints("ERROR no such table\n"), passes(time.Minute)},
			want: list("15s STALLED…", "1m15s STALLED…no such table…"), standing: unready,
		},
		"an excluded error is none": {
			rules: state.Rules{Ports: list("1"), Exclude: list("cache")}, steps: []step{prints("ERROR no cache\n"), refused, passes(time.Hour)},
		},
		"--stall replaces the rule": {
			rules: state.Rules{Ports: list("1"), Stall: time.Hour}, steps: []step{prints(crash), refused, passes(50 * second)},
		},
	})
}

func TestServerThatDies(t *testing.T) {
	isReady := repeats(1, prints("ERROR old\n"), holds, passes(10*second))
	wantsChecks := func(want bool) step {
		return func(b *bench) {
			if b.judge.WantsChecks() != want {
				b.given = append(b.given, fmt.Sprint("WantsChecks is not ", want))
			}
		}
	}
	play(t, map[string]scenario{
		"STALLED, with only that report": {
			rules: onPort, steps: []step{isReady, prints(crash), passes(second), wantsChecks(true), repeats(60, refused, passes(second))},
			want:     list("0s DONE…", "16s STALLED: it printed a crash report, and its checks fail; port 1: refused | KeyError…Traceback (most recent call last):"),
			standing: stands(state.Ready, state.Unready),
		},
		"a probe that hangs": {
			rules: onPort, steps: []step{isReady, prints(crash), passes(time.Minute)},
			want: list("0s DONE…", "16s STALLED: …no answer yet…"), standing: stands(state.Ready, state.Unready),
		},
		"until the checks hold again, and never the result": {
			rules: onPort, steps: []step{isReady, prints(crash), passes(time.Minute), holds, wantsChecks(false), passes(time.Minute), exits(0)},
			want: list("0s DONE…", "16s STALLED…", "2m10s DONE: exit 0…"),
		},
		"a crash report that it survives": {
			rules: onPort, steps: []step{isReady, prints(crash), passes(second), holds, passes(time.Hour)}, want: list("0s DONE…"), standing: stands(state.Ready),
		},
		"one that each probe brings is no reason to probe all the time": {
			rules: onPort, steps: []step{isReady, prints(crash), passes(second), holds, prints(crash), passes(9 * second), wantsChecks(false)},
			want: list("0s DONE…"), standing: stands(state.Ready),
		},
		"a plain error is no reason at all": {
			rules: onPort, steps: []step{isReady, prints("ERROR bad request\n"), passes(time.Hour), wantsChecks(false)},
			want: list("0s DONE…"), standing: stands(state.Ready),
		},
	})
}
