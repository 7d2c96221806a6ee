package tests

import (
	"slices"
	"testing"
)

func TestTimeoutWithKillIsTheResult(t *testing.T) {
	const expired = "EXPIRED: not finished in 3s, so it was stopped"
	for name, flags := range map[string][]string{
		"unnamed":                 nil,
		"named":                   {"--name", "t"},
		"detached":                {"-d", "--name", "t"},
		"behind a link":           {"--on", "env FAR=1"},
		"detached, behind a link": {"-d", "--name", "t", "--on", "env FAR=1"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBox(t)
			run := b.job("echo step 1; "+savesOn("TERM", "true"), append(flags, "-t", "3s", "--kill")...)
			job := b.processesIn("pid", 1)
			if slices.Contains(flags, "-d") {
				run.wait().is("STARTED", 0)
			} else {
				run.wait().is("EXPIRED", 124).has(expired, "step 1").lacks("evt wait", "stopping")
			}
			b.awaitGone(job)
			b.mustHaveSaved()
			b.awaitNothingLeftThere()
			b.run("wait", b.onlyJob()).is("EXPIRED", 124).has(expired, "step 1").lacks("evt wait", "--kill")
			if slices.Contains(flags, "--name") {
				b.run("jobs").has("expired")
			}
		})
	}
}

func TestAJobThatEndsInTimeKeepsItsResult(t *testing.T) {
	b := newBox(t)
	b.job("true", "-d", "--name", "t", "-t", "1h", "--kill").wait().is("STARTED", 0)
	b.run("wait", "t").is("DONE", 0)
	b.awaitNothingLeft()
}

func TestAnExpiredJobAmongOthersIsNoSuccess(t *testing.T) {
	b := newBox(t)
	b.job("true", "--name", "quick").wait().is("DONE", 0)
	b.job("sleep 600", "-d", "--name", "slow", "-t", "0.1", "--kill").wait().is("STARTED", 0)
	b.run("wait", "quick", "slow").is("EXPIRED", 124).has("slow: not finished")
}

func TestDetachRefusesATimeoutThatStopsNothing(t *testing.T) {
	b := newBox(t)
	b.job("true", "-d", "-t", "30s").wait().refused("evt wait", "add --kill")
	b.job("true", "-d", "-t", "soon", "--kill").wait().refused("--timeout", "5m")
	b.job("true", "-d", "-t", "-5s", "--kill").wait().refused("--timeout")
}
