//go:build realtools

package tests

import (
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

var longJob = flag.Duration("long-job", 5*time.Second, "how long the job under a standing monitor runs; 320s passes the hosts' deadlines")

// crash has its cause far above its end, and in no command that the model sends.
const crash = `python3 -c 'def load(): return {}["batch" + "_size"]
load()'; seq -f 'cleaning up %g' 300; exit 7`

func eachHost(t *testing.T, test func(*agent)) {
	t.Parallel()
	for name, h := range hosts {
		t.Run(name, func(t *testing.T) { test(newAgent(newBox(t), h)) })
	}
}

// play has the model take these steps.
func (s *agent) play(steps ...step) {
	s.model.script = slices.Concat(s.prelude, steps)
	s.begin(s)
}

func (s *agent) conversation() string {
	if seen := s.model.seen(); len(seen) > 0 {
		return seen[len(seen)-1]
	}
	return ""
}

// receive waits until the model has been given each text.
func (s *agent) receive(texts ...string) {
	s.Helper()
	for _, text := range texts {
		s.until(text+" to reach the model", func() bool { return strings.Contains(s.conversation(), text) })
	}
}

// expectWakeUps counts the requests from the answer to the last step to the one that brought the verdict.
func (s *agent) expectWakeUps(most int, verdict string) {
	s.Helper()
	s.receive(verdict)
	wakeUps := slices.IndexFunc(s.model.seen(), func(request string) bool { return strings.Contains(request, verdict) }) - len(s.model.script)
	if s.Logf("wake-ups: %d", wakeUps); wakeUps > most {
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
	found := regexp.MustCompile(s.id).FindStringSubmatch(request)
	if found == nil {
		return call{}
	}
	return s.stop(found[1])
}

// release lets a job that starts with awaitGo go on, once the model has gone idle.
func (s *agent) release() {
	s.until("the end of the script", func() bool { return len(s.model.seen()) > len(s.model.script) })
	s.write("work/go", "")
}

const awaitGo = "until [ -e go ]; do sleep .1; done; "

func TestHostDeliversAFailureWithItsCause(t *testing.T) {
	eachHost(t, func(s *agent) {
		s.write("work/job", awaitGo+crash)
		s.play(say(s.watch("evt run -- sh job")))
		s.release()
		s.expectWakeUps(1+s.ownWakeUps, "FAILED: exit 7")
		s.receive("KeyError: ", "batch_size")
	})
}

func TestHostDeliversAUsageError(t *testing.T) {
	eachHost(t, func(s *agent) {
		s.play(say(s.watch("evt run --done '(' -- true")))
		s.receive("missing closing )")
	})
}

func TestHostDeliversACrashAfterAFlood(t *testing.T) {
	eachHost(t, func(s *agent) {
		s.write("work/job", awaitGo+`timeout 45 sh -c 'while :; do seq -f "ERROR retry %g" 20; sleep .05; done'; echo >calm; `+crash)
		s.play(say(s.watch("evt run --match ERROR -- sh job")))
		s.release()
		s.awaitFile("work/calm", "")
		s.expectWakeUps(5, "FAILED: exit 7")
		s.receive("batch_size")
	})
}

func TestHostsInputCannotHangAJob(t *testing.T) {
	eachHost(t, func(s *agent) {
		s.play(say(s.watch("evt run -- cat")))
		s.receive("DONE: exit 0")
	})
}

func TestHostStopSparesANamedJob(t *testing.T) {
	eachHost(t, func(s *agent) {
		s.write("work/job", "echo >started; "+awaitGo+crash)
		s.play(say(s.watch("evt run --name train -- sh job")), s.when("work/started", s.stopFirstWatch), say(s.watch("evt wait train")))
		if s.sandboxed {
			// Nothing outlives the call there, and evt must not say otherwise.
			if s.receive("UNKNOWN: "); strings.Contains(s.conversation(), "goes on") {
				s.Error("evt said that the job goes on")
			}
			return
		}
		s.release()
		s.until("the end of the first watch", func() bool { return !s.runs("evt\x00run\x00") })
		s.receive("FAILED: ", "exit 7", "batch_size")
	})
}

func (s *agent) runs(commandLine string) bool {
	return slices.ContainsFunc(s.leftovers(), func(pid int) bool {
		return strings.HasPrefix(s.read(fmt.Sprint("/proc/", pid, "/cmdline")), commandLine)
	})
}

func TestHostSandboxIsToldTruly(t *testing.T) {
	eachHost(t, func(s *agent) {
		s.play(say(s.watch("evt run --name train -t 1 -- sleep 600")))
		if s.receive("EXPIRED: "); strings.Contains(s.conversation(), "goes on") == s.sandboxed {
			s.Error("evt is wrong about the job's fate")
		}
	})
}

// The model starts the job and is done; the next request brings the verdict.
func TestHostWakesOnceForALongJob(t *testing.T) {
	t.Parallel()
	const start = "evt run -d --name train -- sh job"
	persistent := func(tool string) step {
		return say(call{tool, `{"command":"evt run --name train -- sh job","description":"wait","persistent":true}`})
	}
	for name, play := range map[string]func(*agent){
		"claude": func(s *agent) {
			s.must(s.command("cp", "-RL", root+"/scripts/claude-plugin", "plugin").Run())
			s.prelude, s.begin = nil, func(s *agent) { s.configureClaude(); s.onScreen("Go.", "--plugin-dir", s.path("plugin")) }
			s.play(say(call{"Bash", `{"command":"` + start + `"}`}))
			s.receive("STARTED: ", "evt:evt")
		},
		"letta": func(s *agent) { s.play(persistent("Monitor")) },
		"grok":  func(s *agent) { s.play(persistent("monitor")) },
		"qwen": func(s *agent) {
			// Only at a terminal does a background shell wake the model.
			s.prelude, s.begin = nil, func(s *agent) {
				s.configureQwen()
				s.onScreen("--approval-mode", "yolo", "--prompt-interactive", "Go.")
			}
			s.play(say(call{"run_shell_command", `{"command":"evt run --name train -- sh job","is_background":true}`}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newAgent(newBox(t), hosts[name])
			s.write("work/job", awaitGo+crash)
			play(s)
			// The wait is what is tested.
			time.Sleep(*longJob)
			s.release()
			s.expectWakeUps(1+s.ownWakeUps, "FAILED: ")
			s.receive("exit 7", "batch_size")
		})
	}
}
