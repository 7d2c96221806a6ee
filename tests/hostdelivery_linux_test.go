//go:build realtools

package tests

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// settle is for what no event shows: that the host has taken a key or an answer, or has made no request.
func settle() { time.Sleep(3 * time.Second) }

func (s *agent) pressEscape() {
	s.put(s.keyboard, "\x1b")
	settle()
}

func (s *agent) awaitRequests(count int) {
	s.Helper()
	s.until("a request", func() bool { return len(s.model.seen()) >= count })
}

// endJobs lets the jobs fail, and reports no verdict.
func (s *agent) endJobs() {
	s.Helper()
	s.write("work/go", "")
	s.until("the jobs to end", func() bool { return !s.runs("sh", "job") })
	settle()
}

// expectDelivered checks that the model has the verdict of train with its cause, and that a further turn does not repeat it.
func (s *agent) expectDelivered(most int) {
	s.Helper()
	s.receive(trainFails, "batch_size")
	settle()
	requests := len(s.model.seen())
	s.enter("again")
	s.awaitRequests(requests + 1)
	s.expectRequests(requests + 1)
	if count := strings.Count(s.conversation(), trainFails); count < 1 || count > most {
		s.Errorf("the model has the verdict %d times", count)
	}
}

func TestHostGetsTheVerdictAfterEscInTheTurn(t *testing.T) {
	eachSetUp(t, "claude codex", func(s *agent) {
		s.playAtTerminal(s.runCommand(startTrain), s.when("work/go", say(call{})))
		s.awaitRequests(2)
		s.pressEscape()
		s.endJobs()
		if s.name == "codex" {
			// It starts no turn after Esc until the user does.
			s.enter("again")
		}
		s.expectDelivered(1)
	})
}

func TestHostGetsTheVerdictAfterEscInAHeldTurn(t *testing.T) {
	eachSetUp(t, "gemini", func(s *agent) {
		s.playAtTerminal(s.runCommand(startTrain))
		s.awaitWaiter()
		settle()
		s.pressEscape()
		s.endJobs()
		s.enter("again")
		s.expectDelivered(1)
	})
}

func TestHostGetsBothVerdictsAfterAnErrorInAWakeUp(t *testing.T) {
	eachSetUp(t, "claude codex", func(s *agent) {
		s.playAtTerminal(s.runCommand(startTrain+"; evt run -d --name first -- sh -c 'until [ -e one ]; do sleep .1; done'"), say(call{}))
		s.awaitRequests(2)
		s.model.setIdle(say(apiError))
		settle()
		s.write("work/one", "")
		s.receive("DONE: first")
		s.awaitScreen("down")
		settle()
		s.model.setIdle(say(call{}))
		s.write("work/go", "")
		s.expectDelivered(1)
		if count := strings.Count(s.conversation(), "DONE: first"); count != 1 {
			s.Errorf("the model has the first verdict %d times", count)
		}
	})
}

func TestHostGetsAVerdictWhoseWakeUpMetAnError(t *testing.T) {
	eachSetUp(t, "gemini opencode", func(s *agent) {
		s.playAtTerminal(s.runCommand(startTrain), say(call{}), say(apiError))
		s.awaitRequests(2)
		settle()
		s.endJobs()
		s.awaitRequests(3)
		settle()
		s.enter("again")
		s.awaitRequests(4)
		s.expectDelivered(2)
	})
}

func TestHostGetsTheVerdictWhenResumed(t *testing.T) {
	eachSetUp(t, "claude codex", func(s *agent) {
		s.playAtTerminal(s.runCommand(startTrain))
		s.awaitWaiter()
		settle()
		s.must(syscall.Kill(-s.process.cmd.Process.Pid, syscall.SIGHUP))
		s.until("the waiter to end", func() bool { return !s.hasWaiter() })
		s.endJobs()
		s.onScreen(s.resume...)
		if s.name == "codex" {
			// It runs no hook before the first prompt.
			s.awaitScreen("Noted")
			s.typePrompt()
		}
		s.expectDelivered(1)
	})
}

func TestHostWakesNoConversationThatWasCleared(t *testing.T) {
	eachSetUp(t, "claude codex opencode", func(s *agent) {
		s.write("work/late", "until [ -e later ]; do sleep .1; done; exit 3")
		s.playAtTerminal(s.runCommand(startTrain + "; evt run -d --name late -- sh late"))
		s.awaitWaiter()
		settle()
		s.enter("/clear")
		settle()
		s.endJobs()
		s.until("the waiter to end", func() bool { return !s.hasWaiter() })
		s.expectRequests(2)

		s.enter("again")
		s.receive(trainFails, "batch_size", "late has been running")
		if firstPrompt.MatchString(s.conversation()) {
			s.Error("that is the old conversation")
		}
		settle()
		s.write("work/later", "")
		s.receive("FAILED: late: exit 3")
		s.expectRequests(4)
	})
}

func TestHostSubagentIsToldToWait(t *testing.T) {
	eachSetUp(t, "claude codex opencode", func(s *agent) {
		subagent := s.second()
		subagent.process = nil
		subagent.model.script = []step{s.runCommand(startTrain), s.runCommand("echo >go; evt wait train")}
		s.playAtTerminal(say(s.delegate))
		subagent.receive("before you return", "FAILED: ", "batch_size")
		if strings.Contains(subagent.conversation(), wakesYou) {
			s.Error("it was promised a wake-up")
		}
	})
}

func TestHostDoesNotTakeAJobsNameForItsVerdict(t *testing.T) {
	eachSetUp(t, "codex-sandbox", func(s *agent) {
		s.write("work/train.py", "# FAILED: train\n")
		s.write("work/job", "sleep 2; "+crash)
		s.playAtTerminal(say(s.leaveRunning("evt run --name train -- sh job; echo >over")), s.when("work/over", s.runCommand("cat train.py")))
		s.expectDelivered(1)
	})
}

// A script that has yielded goes on, and its calls end with nobody to read them.
func TestHostGetsAVerdictThatOnlyAScriptHasRead(t *testing.T) {
	eachSetUp(t, "codex", func(s *agent) {
		script := s.execute("echo >begun; evt run --name train -- sh job")
		script.arguments = strings.Replace(script.arguments, "310000", "1000", 1)
		s.playAtTerminal(say(script), s.when("work/begun", say(call{})))
		s.awaitRequests(2)
		settle()
		s.write("work/go", "")
		s.expectDelivered(1)
	})
}

func TestHostStartsAJobOnceInASandbox(t *testing.T) {
	eachSetUp(t, "codex-sandbox", func(s *agent) {
		s.write("work/job", "echo once >>starts; "+workUntilGo+crash)
		s.playAtTerminal(s.runCommand(startTrain), say(codexCall(5000)("evt run --name train -- sh job")))
		s.receive("nothing was started", wakesYou)
		s.awaitWaiter()
		s.expectOneWakeUp(trainFails)
		if got := s.read("work/starts"); got != "once\n" {
			s.Errorf("the job's starts are %q", got)
		}
	})
}

func TestHostIsWokenOnceForFiveJobs(t *testing.T) {
	eachSetUp(t, "claude codex gemini", func(s *agent) {
		s.write("work/shard", awaitGo+`sleep $((3 * $1)); [ $1 != 4 ] || sh job`)
		start := "for i in 0 1 2 3 4; do evt run -d --name w$i -- sh shard $i; done; evt wait -d --name all w0 w1 w2 w3 w4"
		s.playAtTerminal(s.runCommand(start))
		s.awaitWaiter()
		s.expectOneWakeUp("FAILED: all: w4: exit 7")
	})
}

func TestHostInAContainerIsPromisedAWakeUp(t *testing.T) {
	eachSetUp(t, "claude", func(s *agent) {
		// The first process is a script, as in most containers, and no host's sandbox.
		s.model.script = []step{s.runCommand(startTrain)}
		cmd := s.userCommand("sh", "-c", `"$0" -p Go.; exit`, s.programPath())
		cmd.Stdin = strings.NewReader("")
		cmd.SysProcAttr.Credential = nil
		container := []string{"unshare", "-pf", "--kill-child", "--mount-proc", "--setuid", "65534", "--setgid", "65534"}
		cmd.Path, cmd.Args = s.need("unshare"), append(container, cmd.Args...)
		s.process = s.launch(cmd)
		s.receive(wakesYou)
		s.awaitWaiter()
		s.expectOneWakeUp(trainFails)
	})
}

func TestHostIsToldWhichOfTwoNamesakesFailed(t *testing.T) {
	eachSetUp(t, "claude", func(s *agent) {
		s.write("work/other/.git/HEAD", "ref: refs/heads/main\n")
		s.playAtTerminal(s.runCommand("evt run -d --name test -- sh job; cd other; evt run -d --name test -- sleep 600"))
		s.awaitWaiter()
		s.write("work/go", "")
		s.receive("batch_size")
		records, _ := filepath.Glob(s.path("home/.local/state/evt/jobs-*/test-*"))
		isNamed := func(dir string) bool {
			return strings.Contains(s.conversation(), "FAILED: "+filepath.Base(dir)+" in "+s.path("work")+": exit 7")
		}
		if !slices.ContainsFunc(records, isNamed) {
			s.Errorf("it names none of %q", records)
		}
	})
}

func TestHostGetsTheCauseOfAPlainCommand(t *testing.T) {
	eachSetUp(t, "claude gemini opencode", func(s *agent) {
		const half = `seq -f 'compiling unit %g' 20000; `
		s.write("work/long", half+`python3 -c '{}["batch" + "_size"]' 2>&1; `+half+`exit $1`)
		s.write("work/short", `python3 -c '{}["short"]'`)
		run := s.execute
		if s.name == "claude" {
			run = s.leaveRunning
		}
		s.playAtTerminal(s.runCommand("sh short"), say(run("sh long 0")))
		s.awaitEndOfScript()
		if s.name == "claude" {
			s.receive("<status>completed")
		}
		settle()
		if strings.Contains(s.conversation(), "evt-report") {
			s.Fatal("something was added for a command that passed, or was shown whole")
		}

		var once sync.Once
		s.model.setIdle(func(string) (next call) {
			once.Do(func() { next = run("sleep 2; sh long 1") })
			return next
		})
		requests := len(s.model.seen())
		s.enter("again")
		result := "sh long 1"
		if s.name == "claude" {
			result = "<status>failed"
		}
		s.receive(result)
		first := slices.IndexFunc(s.model.seen(), func(request string) bool { return strings.Contains(request, result) })
		if first < requests || !strings.Contains(s.model.seen()[first], "batch_size") {
			s.Error("the cause did not come with the result")
		}
	})
}
