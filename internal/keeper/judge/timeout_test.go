package judge

import (
	"testing"
	"time"

	"evt/internal/record/state"
)

func startsNow(b *bench) { b.judge.config.Started = b.now }

func TestTimeout(t *testing.T) {
	limited := state.Rules{Kill: true, Timeout: 30 * second}
	const expired = "EXPIRED: not finished in 30s, so it was stopped"
	play(t, map[string]scenario{
		"a job that ends in time": {
			rules: limited, steps: []step{startsNow, passes(29 * second), exits(0), passes(time.Hour)},
			want: list("29s DONE: exit 0"),
		},
		"it is the result, though the job then exits 0": {
			rules: limited, steps: []step{startsNow, prints("epoch 3/10\n"), passes(32 * second), isStopped, exits(0)},
			want: list("30s "+expired+"; at …3/10 [kills] | epoch 3/10", "32s "+expired+"…"),
		},
		"a server that is not ready": {
			rules: state.Rules{Kill: true, Timeout: 5 * second, Ports: list("1")}, steps: []step{startsNow, refused, passes(time.Minute)},
			want: list("5s EXPIRED: not ready in 5s, so it was stopped; port 1: refused [kills]"), standing: stands(state.Expired),
		},
		"a failed line just before it wins": {
			rules: state.Rules{Kill: true, Timeout: second, Failed: list("FATAL")},
			steps: []step{startsNow, passes(999 * milli), prints("FATAL\n"), passes(time.Minute)},
			want:  list("… FAILED: …[kills] | FATAL…"), standing: stands(state.Failure),
		},
		"a job that is being stopped": {
			rules: limited, steps: []step{startsNow, isStopped, passes(time.Minute), exits(0)},
			want: list("1m0s FAILED: stopped (exit 0)"),
		},
		"a remote job": {
			rules: limited, steps: []step{startsNow, isRemote, isHeardFor(40)},
			want: list("30s " + expired + " [kills]"), standing: stands(state.Expired),
		},
		"one that may have finished while its link was lost": {
			rules: limited, steps: []step{startsNow, isRemote, isHeardFor(10), losesLink, passes(time.Minute), regainsLink, exits(0)},
			want: list("1m10s DONE: exit 0"),
		},
		"one whose output is always behind": {
			rules: limited, steps: []step{startsNow, isRemote, passes(time.Minute)},
			want: list("35s " + expired + " [kills]"), standing: stands(state.Expired),
		},
		"a later keeper keeps the time": {
			rules: limited, steps: []step{startsNow, isRemote, isHeardFor(20), getsNewKeeper(""), isHeardFor(20)},
			want: list("30s " + expired + " [kills]"), standing: stands(state.Expired),
		},
	})
}
