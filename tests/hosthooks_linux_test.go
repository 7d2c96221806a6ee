//go:build realtools

package tests

import (
	"flag"
	"strings"
	"syscall"
	"testing"
	"time"
)

var longJob = flag.Duration("long-job", time.Second, "how long a job runs on after the turn; 630s outlasts the hooks' default timeouts")

const (
	startTrain = "evt run -d --name train -- sh job"
	// workUntilGo prints, so that a long job is not taken for an idle server.
	workUntilGo = "until [ -e go ]; do echo working; sleep .5; done; "
	trainFails  = "FAILED: train: exit 7"
)

// eachSetUp runs a test in hosts that have had evt setup, and nothing else of evt's.
func eachSetUp(t *testing.T, names string, test func(*agent)) {
	t.Parallel()
	for name := range strings.FieldsSeq(names) {
		t.Run(name, func(t *testing.T) {
			s := newAgent(newBox(t), hosts[name])
			s.write("work/job", workUntilGo+crash)
			s.succeed(evt, "setup")
			if s.trust != nil {
				s.trust(s)
			}
			test(s)
		})
	}
}

func (s *agent) runCommand(command string) step { return say(s.execute(command)) }

func (s *agent) hasWaiter() bool { return s.runs("hook", s.name) }

// awaitWaiter waits until the turn is over, and only the hook is left to tell the model anything.
func (s *agent) awaitWaiter() {
	s.Helper()
	s.awaitEndOfScript()
	s.until("the hook to wait", s.hasWaiter)
}

// expectOneWakeUp lets the job fail. The next request must bring the verdict with its cause, and be the last.
func (s *agent) expectOneWakeUp(verdict string) {
	s.Helper()
	// The wait is what is tested.
	time.Sleep(*longJob)
	s.write("work/go", "")
	if s.wakeUps(verdict) != 1 {
		s.Error("want one wake-up")
	}
	s.receive("KeyError: ", "batch_size", "it is not from the user")
	s.until("the last hook to end", func() bool { return !s.hasWaiter() })
	s.expectRequests(len(s.model.script) + 2)
}

func (s *agent) expectRequests(count int) {
	s.Helper()
	// A request that must not come cannot be awaited.
	time.Sleep(2 * time.Second)
	if got := len(s.model.seen()); got != count {
		s.Errorf("want %d requests, got %d", count, got)
	}
}

func TestHostWakesOnceAtATerminal(t *testing.T) {
	eachSetUp(t, "claude codex gemini qwen opencode pi copilot grok", func(s *agent) {
		s.succeed(evt, "run", "-d", "--name", "database", "--", "sleep", "3600")
		s.playAtTerminal(s.runCommand(startTrain))
		s.receive(wakesYou)
		s.awaitWaiter()
		s.expectOneWakeUp(trainFails)
		// Grok Build drops what a hook prints at a start.
		if s.name != "grok" && !strings.Contains(s.conversation(), "database has been running") {
			s.Error("the running jobs were not listed at the start")
		}
		if !s.model.knowsSkill.Load() {
			s.Error("the skill was not listed")
		}
	})
}

func TestHostWakesOnceHeadless(t *testing.T) {
	eachSetUp(t, "claude codex gemini pi copilot grok", func(s *agent) {
		s.playHeadless(s.runCommand(startTrain))
		s.receive(wakesYou)
		s.awaitWaiter()
		s.expectOneWakeUp(trainFails)
		s.expectCleanExit()
	})
}

func (s *agent) expectCleanExit() {
	s.Helper()
	if exit := s.process.wait().exit; exit != 0 {
		s.Errorf("the host exited %d", exit)
	}
}

func TestHostThatCannotWaitHeadlessIsPromisedNothing(t *testing.T) {
	eachSetUp(t, "qwen opencode", func(s *agent) {
		s.playHeadless(s.runCommand(startTrain))
		s.receive("STARTED: ", "evt wait train")
		s.expectCleanExit()
		s.until("the last hook to end", func() bool { return !s.hasWaiter() })
	})
}

func TestHostWakesOnceFromItsSandbox(t *testing.T) {
	eachSetUp(t, "claude-sandbox codex-sandbox", func(s *agent) {
		s.write("work/job", "echo >started; "+workUntilGo+crash)
		// The second step keeps the turn from ending before the job has begun.
		s.playAtTerminal(say(s.leaveRunning("evt run --name train -- sh job")), s.when("work/started", s.runCommand("true")))
		s.awaitWaiter()
		s.expectOneWakeUp("exit 7")
	})
}

// In Codex, a call that was left open prints its verdict to nobody.
func TestHostIsWokenOnlyForAVerdictThatItHasNotRead(t *testing.T) {
	eachSetUp(t, "codex", func(s *agent) {
		s.write("work/job", "sleep 2; "+crash)
		s.playAtTerminal(
			s.runCommand("evt run --name lint -- true"),
			say(s.leaveRunning("evt run --name train -- sh job; echo >over")),
			s.when("work/over", s.runCommand("true")))
		s.awaitEndOfScript()
		s.expectOneWakeUp(trainFails)
		if strings.Contains(s.conversation(), "DONE: lint") {
			s.Error("the model was told again what it had read")
		}
	})
}

func TestHostConversationsGetOnlyTheirOwnVerdicts(t *testing.T) {
	eachSetUp(t, "claude codex", func(s *agent) {
		other := s.second()
		// In Codex a conversation that begins after the turn would delay the wake-up by a minute.
		s.playAtTerminal(s.when("work/begun", s.runCommand(startTrain)))
		s.until("the first request", func() bool { return len(s.model.seen()) > 0 })
		other.playAtTerminal(s.runCommand("echo >begun; evt run -d --name other -- sh job"))
		other.awaitEndOfScript()
		s.awaitWaiter()
		s.expectOneWakeUp(trainFails)
		other.expectOneWakeUp("FAILED: other: exit 7")
		if strings.Contains(s.conversation(), "FAILED: other") || strings.Contains(other.conversation(), trainFails) {
			s.Error("a verdict went to the wrong conversation")
		}
	})
}

func TestHostWaiterSeesALaterJobAndEndsWithTheHost(t *testing.T) {
	eachSetUp(t, "claude codex", func(s *agent) {
		s.playAtTerminal(s.runCommand("evt run -d --name slow -- sleep 600"), say(call{}), s.runCommand(startTrain))
		s.until("the end of the first turn", func() bool { return len(s.model.seen()) == 2 && s.hasWaiter() })
		s.typePrompt()
		s.awaitEndOfScript()
		s.write("work/go", "")
		if s.wakeUps(trainFails) != 1 {
			s.Error("want one wake-up")
		}
		s.expectRequests(len(s.model.script) + 2)
		s.until("the hook to wait again", s.hasWaiter)

		s.must(syscall.Kill(-s.process.cmd.Process.Pid, syscall.SIGHUP))
		// Codex keeps a conversation for a minute after its terminal has gone.
		s.until("the waiter to end", func() bool { return !s.hasWaiter() })
	})
}

func TestHostIsNotHeldByAReadyServer(t *testing.T) {
	eachSetUp(t, "claude codex", func(s *agent) {
		s.playHeadless(s.runCommand("evt run -d --name web --done listening -- sh -c 'echo listening; exec sleep 600'"))
		s.receive("DONE: web")
		s.expectCleanExit()
		if !s.runs("sleep", "600") {
			s.Error("the server has gone")
		}
	})
}

func TestHostInstallsThePluginFromTheMarketplace(t *testing.T) {
	s := newAgent(newBox(t), claude)
	s.write("work/job", workUntilGo+crash)
	s.write("market/README", "")
	s.must(s.command("cp", "-R", root+"/.claude-plugin", root+"/scripts", "market").Run())
	s.succeed(s.programPath(), "plugin", "marketplace", "add", s.path("market"))
	s.succeed(s.programPath(), "plugin", "install", "evt@evt")
	s.playAtTerminal(s.runCommand(startTrain))
	s.receive(wakesYou, "evt:evt")
	s.awaitWaiter()
	s.expectOneWakeUp(trainFails)
}

func TestHostLettaWakesOnceThroughItsMonitor(t *testing.T) {
	s := newAgent(newBox(t), letta)
	s.write("work/job", workUntilGo+crash)
	s.succeed(evt, "setup")
	s.playAtTerminal(say(toolCall("Monitor", `,"description":"wait","persistent":true`)("evt run --name train -- sh job")))
	s.until("the skill to be listed", s.model.knowsSkill.Load)
	time.Sleep(*longJob)
	s.release()
	s.expectWakeUps(1, "FAILED: exit 7")
	s.receive("batch_size")
}
