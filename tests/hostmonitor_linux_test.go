//go:build realtools

package tests

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// eachMonitor runs a test in the hosts that have a tool of their own for long commands. No hook is set up.
func eachMonitor(t *testing.T, test func(*agent)) {
	t.Parallel()
	for name, h := range hosts {
		if h.monitor != nil {
			t.Run(name, func(t *testing.T) { test(newAgent(newBox(t), h)) })
		}
	}
}

// play has the model take these steps, with its monitor at hand.
func (s *agent) play(steps ...step) {
	steps = slices.Concat(s.monitor.prelude, steps)
	switch {
	case s.monitor.pipes != nil:
		s.model.script = steps
		s.onPipes(s.monitor.pipes...)
	case s.monitor.idle != nil:
		s.model.idle = s.monitor.idle
		s.playHeadless(steps...)
	default:
		s.playAtTerminal(steps...)
	}
}

func (s *agent) watch(command string) step { return say(s.monitor.watch(command)) }

func (s *agent) expectWakeUps(most int, verdict string) {
	s.Helper()
	if s.wakeUps(verdict) > most {
		s.Errorf("want %d at most", most)
	}
}

// when holds a step back until the job has made a file.
func (s *agent) when(file string, then step) step {
	return func(request string) call {
		for deadline := time.Now().Add(patience); s.read(file) == "" && time.Now().Before(deadline); {
			time.Sleep(10 * time.Millisecond)
		}
		return then(request)
	}
}

func (s *agent) stopFirstWatch(request string) call {
	found := regexp.MustCompile(s.monitor.id).FindStringSubmatch(request)
	if found == nil {
		return call{}
	}
	return s.monitor.stop(found[1])
}

// release lets a job that starts with awaitGo go on, once the model has gone idle.
func (s *agent) release() {
	s.awaitEndOfScript()
	// Nothing shows when the host has taken the model's answer.
	time.Sleep(2 * time.Second)
	s.write("work/go", "")
}

// watchAfterTheTurn is for a watch that ends at once. Grok Build drops the last event of one that ends in mid-turn.
func (s *agent) watchAfterTheTurn(command string) {
	s.write("work/late", awaitGo+"exec "+command)
	s.play(s.watch("sh late"))
	s.release()
}

func TestHostMonitorDeliversAFailureWithItsCause(t *testing.T) {
	eachMonitor(t, func(s *agent) {
		s.write("work/job", awaitGo+crash)
		s.play(s.watch("evt run -- sh job"))
		s.release()
		s.expectWakeUps(1+s.monitor.ownWakeUps, "FAILED: exit 7")
		s.receive("KeyError: ", "batch_size")
	})
}

func TestHostMonitorDeliversAUsageError(t *testing.T) {
	eachMonitor(t, func(s *agent) {
		s.watchAfterTheTurn("evt run --done '(' -- true")
		s.receive("missing closing )")
	})
}

func TestHostMonitorDeliversACrashAfterAFlood(t *testing.T) {
	eachMonitor(t, func(s *agent) {
		s.write("work/job", awaitGo+`timeout 45 sh -c 'while :; do seq -f "ERROR retry %g" 20; sleep .05; done'; echo >calm; `+crash)
		s.play(s.watch("evt run --match ERROR -- sh job"))
		s.release()
		s.until("the end of the flood", func() bool { return s.read("work/calm") != "" })
		s.expectWakeUps(5+s.monitor.ownWakeUps, "FAILED: exit 7")
		s.receive("batch_size")
	})
}

func TestHostMonitorInputCannotHangAJob(t *testing.T) {
	eachMonitor(t, func(s *agent) {
		s.watchAfterTheTurn("evt run -- cat")
		s.receive("DONE: exit 0")
	})
}

func TestHostMonitorStopSparesANamedJob(t *testing.T) {
	eachMonitor(t, func(s *agent) {
		s.write("work/job", "echo >started; "+awaitGo+crash)
		s.play(s.watch("evt run --name train -- sh job"), s.when("work/started", s.stopFirstWatch), s.watch("evt wait train"))
		if s.sandboxed {
			// Nothing outlives the call there, and evt must not say otherwise.
			// The keeper may or may not have stored the job's signal before it died too.
			s.until("the job's end to reach the model", func() bool {
				return strings.Contains(s.conversation(), "UNKNOWN: lost sight") || strings.Contains(s.conversation(), "FAILED: killed by SIG")
			})
			if strings.Contains(s.conversation(), "goes on") {
				s.Error("evt said that the job goes on")
			}
			return
		}
		s.release()
		s.until("the end of the first watch", func() bool { return !s.runs("evt", "run") })
		s.receive("FAILED: ", "exit 7", "batch_size")
	})
}

func TestHostMonitorSandboxIsToldTruly(t *testing.T) {
	eachMonitor(t, func(s *agent) {
		s.watchAfterTheTurn("evt run --name train -t 1 -- sleep 600")
		if s.receive("EXPIRED: "); strings.Contains(s.conversation(), "goes on") == s.sandboxed {
			s.Error("evt is wrong about the job's fate")
		}
	})
}
