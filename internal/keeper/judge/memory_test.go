package judge

import (
	"testing"

	"evt/internal/record/state"
	"evt/internal/sys/proc"
)

func exitsWithMemory(code, kills int) step {
	return func(b *bench) {
		b.judge.Exited(proc.Status{Code: code, Memory: proc.Memory{Peak: 3 << 29, Kills: kills, KillsKnown: true}}, b.now)
		closes(b)
	}
}

func TestMemoryOfAKilledJob(t *testing.T) {
	const (
		one  = "; peak memory 1.5 GiB; the kernel counted 1 kill for lack of memory on this machine meanwhile"
		none = "; peak memory 1.5 GiB; the kernel counted no kill for lack of memory meanwhile"
	)
	scenarios := map[string]scenario{
		"by the kernel":              {steps: []step{exitsWithMemory(137, 1)}, want: list("0s FAILED: exit 137" + one)},
		"by someone else":            {steps: []step{exitsWithMemory(137, 0)}, want: list("0s FAILED: exit 137" + none)},
		"a child, in silence":        {steps: []step{exitsWithMemory(1, 1)}, want: list("0s FAILED: exit 1" + one)},
		"a child before a pipe":      {steps: []step{prints("Killed\n"), exitsWithMemory(0, 1)}, want: list("0s DONE: exit 0, but it printed an error" + one + " | Killed")},
		"a stranger, beside a DONE":  {steps: []step{exitsWithMemory(0, 1)}, want: list("0s DONE: exit 0")},
		"a DONE that quotes a kill":  {steps: []step{prints("Killed\n"), exitsWithMemory(0, 0)}, want: list("0s DONE: exit 0, but it printed an error | Killed")},
		"another failure":            {steps: []step{prints("code 1370\n"), exitsWithMemory(1, 0)}, want: list("0s FAILED: exit 1 | code 1370")},
		"by a stop":                  {steps: []step{isStopped, exitsWithMemory(137, 0)}, want: list("0s FAILED: stopped (exit 137)")},
		"with a line for that given": {rules: state.Rules{Failed: list("Killed")}, steps: []step{prints("Killed\n"), exitsWithMemory(1, 1)}, want: list("0s FAILED: …" + one + "…")},
	}
	for _, line := range []string{
		"g++: fatal error: Killed signal terminated program cc1plus",
		"make: *** [Makefile:2: all] Error 137",
		"process didn't exit successfully: `rustc` (signal: 9, SIGKILL: kill)",
		"compile: signal: killed",
		"worker exited with code -9",
	} {
		scenarios[line] = scenario{steps: []step{prints(line + "\n"), exitsWithMemory(2, 0)}, want: list("0s FAILED: exit 2" + none + "…")}
	}
	play(t, scenarios)
}
