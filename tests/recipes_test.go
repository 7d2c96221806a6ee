package tests

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func (b *box) script(name string, args ...string) *running {
	b.Helper()
	return b.launch(b.command(filepath.Join(root, "scripts", name), args...))
}

// standIn plays one answer a call, and then the last for good. An answer that
// starts with ! goes to standard error, with exit 1.
func (b *box) standIn(program string, answers ...string) {
	b.Helper()
	script := counting + "case $n in\n"
	for i, answer := range answers {
		label, action := fmt.Sprint(i+1), "printf '"+answer+"'"
		if i == len(answers)-1 {
			label = "*"
		}
		if message, fails := strings.CutPrefix(answer, "!"); fails {
			action = "echo '" + message + "' >&2; exit 1"
		}
		script += label + ") " + action + ";;\n"
	}
	b.write("count", "")
	b.program(program, script+"esac")
}

func (b *box) expectProbes(n int) {
	b.Helper()
	if got := len(b.read("count")); got != n {
		b.Errorf("the verdict came after %d probes, want %d", got, n)
	}
}

// The states and the format are those of sacct(1).
func TestSlurmRecipe(t *testing.T) {
	b := newBox(t)
	watch := func() result { return b.script("watch-slurm.sh", "42", "--every", "1ms").wait() }
	b.standIn("sacct", "", "", `PENDING|42_[0-1]|0:0\n`, "!sacct: error: Problem talking to the database: Connection refused",
		`COMPLETED|42_0|0:0\nRUNNING|42_1|0:0\n`, `COMPLETED|42_0|0:0\nREQUEUED|42_1|0:0\n`,
		`COMPLETED|42_0|0:0\nCOMPLETING|42_1|0:0\n`, `COMPLETED|42_0|0:0\nCOMPLETED|42_1|0:0\n`)
	watch().is("DONE", 0)
	b.expectProbes(9)
	for _, state := range []string{"BOOT_FAIL", "CANCELLED by 1000", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "REVOKED", "TIMEOUT"} {
		b.standIn("sacct", `COMPLETED|42_0|0:0\n`+state+`|42_1|0:9\n`)
		watch().is("FAILED", 1).has(state + "|42_1")
	}
}

// The conditions are those of the batch/v1 JobStatus reference.
func TestKubernetesRecipe(t *testing.T) {
	b := newBox(t)
	watch := func() result { return b.script("watch-k8s-job.sh", "default", "migrate", "--every", "1ms").wait() }
	b.standIn("kubectl", `!Error from server (NotFound): jobs.batch "migrate" not found`, "", `Suspended=True JobSuspended\nFailed=False\n`,
		"!Unable to connect to the server: EOF", `SuccessCriteriaMet=True CompletionsReached\n`, `SuccessCriteriaMet=True\nComplete=True CompletionsReached\n`)
	watch().is("DONE", 0)
	b.expectProbes(6)
	b.standIn("kubectl", "", `FailureTarget=True BackoffLimitExceeded\nFailed=True BackoffLimitExceeded Job has reached the specified backoff limit\n`)
	watch().is("FAILED", 1).has("backoff limit")
}

func TestDevServerRecipe(t *testing.T) {
	b := newBox(t)
	watch := func(script string) result { return b.script("watch-dev-server.sh", "sh", "-c", script).wait() }
	watch(`echo $$ >pids; printf '  VITE v5  \033[2mready in\033[0m 212 ms\n'; exec sleep 600`).is("DONE", 0)
	if !b.processesIn("pids", 1)[0].Alive() {
		t.Error("the server was stopped")
	}
	watch("echo 'Error: listen EADDRINUSE: address already in use'").is("FAILED", 1)
	watch("echo 'Error: Cannot find module vite'; exit 1").is("FAILED", 1).has("Cannot find module")
}
