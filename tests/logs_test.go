package tests

import (
	"strings"
	"testing"

	"evt/emit"
)

func (r result) prints(text string) {
	r.b.Helper()
	if r.stdout != text || r.exit != 0 || r.stderr != "" {
		r.b.Errorf("want %.300q, got exit %d and %.300q %s", text, r.exit, r.stdout, r.stderr)
	}
}

func TestLogsPrintsTheLastLines(t *testing.T) {
	b := newBox(t)
	b.job("seq 100000", "--name", "a").wait()
	b.run("logs", "a").prints(numbered("%d", 99961, 100000))
	b.run("logs", "a", "-n", "30000").prints(numbered("%d", 70001, 100000))
	b.run("logs", "a", "-n", "all").prints(numbered("%d", 1, 100000))
	b.run("logs", "a", "-n0").prints("")
	b.run("logs", "a", "-n1", "-f", "--json").prints(`{"line":"100000"}` + "\n")
	for _, bad := range []string{"-100", "-n=-1", "-nx", "--lines=1.5"} {
		b.run("logs", "a", bad).refused("all")
	}
	b.run("logs").refused("name one job")

	b.job(`printf '\033[1ma\033[0m\r\n'; seq -f 'frame %g' 20000 | tr '\n' '\r'`, "--name", "bar").wait()
	b.run("logs", "bar").prints("a\nframe 20000\n")
	b.run("logs", "bar", "-n", "1").prints("frame 20000\n")
}

func TestLogsNewLeavesWaitAlone(t *testing.T) {
	b := newBox(t)
	say := b.speaker("a", "--match", "ERROR")
	say("echo ERROR 1; printf hal")
	b.awaitLog("a", "hal")
	b.run("logs", "a", "--new").prints("")
	say("echo f; echo two; exit")
	b.awaitState("a", "done")
	b.run("logs", "a", "--new").prints("half\ntwo\n")
	b.run("wait", "a").is("DONE", 0).has("ERROR 1")

	b.job("seq 50", "--name", "b").wait()
	b.run("logs", "b", "--new").has("more lines came before", "\n11\n").lacks("\n10\n")
}

func TestLogsFollowsAtATerminal(t *testing.T) {
	b := newBox(t)
	say := b.speaker("a")
	piped := b.start("logs", "-f", "a")
	r, keyboard := b.onTerminal("exec evt logs -f a")
	say(`echo one; printf '\r10%%'`)
	r.awaitScreen("one\r\n10%")
	say(`printf '\r20%%'`)
	r.awaitScreen("\r\x1b[K20%")
	b.put(keyboard, "\x03")
	if got := r.wait(); got.exit != 130 {
		t.Errorf("exit %d", got.exit)
	}
	say("echo; echo last; exit 1")
	piped.wait().prints("one\n20%\nlast\n")
}

func TestTableTellsJobsApart(t *testing.T) {
	b := newBox(t)
	b.speaker("working")("echo ' 45%|####      | 45/100 [00:09<59:00,  5.00it/s]' 世界世界世界世界世界世界世界世界")
	b.speaker("hung", "--stall", "0.2")
	b.speaker("tsc")(tscStarts + tscFails("x"))
	b.speaker("web", "--done", "listening")("echo listening")
	b.job("echo 'KeyError: 1'; exit 3", "--name", "over").wait()
	b.run("run", "true")
	b.awaitState("hung", "stalled")
	b.awaitState("tsc", "failed")
	b.awaitState("web", "ready")
	b.until("the progress", func() bool { return strings.Contains(b.run("jobs").stdout, "45%") })

	atTerminal, _ := b.onTerminal("evt jobs")
	atTerminal.awaitScreen("KeyError")
	for table, columns := range map[string]int{b.run("jobs").stdout: 80, strings.ReplaceAll(atTerminal.stdout.String(), "\r", ""): 70} {
		rows := strings.Split(strings.TrimSpace(table), "\n")
		wanted := []string{"NAME STATE AGE PROGRESS QUIET LAST", "working running", "hung stalled", "tsc failing", "web ready", "over failed"}
		if len(rows) != len(wanted) {
			t.Fatalf("got\n%s", table)
		}
		for i, row := range rows {
			if !strings.HasPrefix(strings.Join(strings.Fields(row), " "), wanted[i]) || emit.Columns(row) > columns {
				t.Errorf("want %q in %d columns, got\n%s", wanted[i], columns, table)
			}
		}
	}
	b.run("jobs").has("a.ts(1,1): error", "exit 3: KeyError: 1")
	b.run("jobs", "--json").has(`"command":["true"]`, `"progress":"45%"`)
}

func TestJobsMasksSecrets(t *testing.T) {
	b := newBox(t)
	b.run("run", "--name", "a", "--", "PGPASSWORD=hunter2", "true", "postgres://me:hunter2@db/app").is("DONE", 0)
	b.run("run", "--name", "b", "--", "sh", "-c", "echo cannot reach postgres://me:hunter2@db; exit 1").is("FAILED", 1)
	b.run("jobs", "--all").has("PGPASSWORD=***").lacks("hunter2")
	b.run("jobs", "--all", "--json").has("postgres://me:***@db/app").lacks("hunter2")
}

func TestVerdictNamesLogsOnlyWhereOutputWasLeftOut(t *testing.T) {
	b := newBox(t)
	b.job("true").wait().is("DONE", 0).lacks("evt logs", "output.log")
	b.job("echo a; echo; echo b; exit 1").wait().is("FAILED", 1).lacks("evt logs", "output.log")
	b.job("seq 500", "--name", "long").wait().is("DONE", 0).has("; evt logs long\n").lacks("output.log")
	b.job("printf '%02000d\\n' 1; exit 1").wait().is("FAILED", 1).has("evt logs sh-")
	b.run("wait", "long", "--json").has("output.log")
}
