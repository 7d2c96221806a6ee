//go:build realtools

package tests

import (
	"os"
	"strings"
	"testing"
)

// inNamespace runs a script as a sandbox does: its processes die with it.
func (b *box) inNamespace(options, script string) *running {
	b.Helper()
	return b.underFirstProgram("bwrap", options, script)
}

// underFirstProgram runs a script in a pid namespace, as its first process and under another name.
func (b *box) underFirstProgram(name, options, script string) *running {
	b.Helper()
	if os.Getuid() != 0 {
		options += " -r"
	}
	args := append(strings.Fields("-pf --kill-child "+options), "bash", "-c", `exec -a "$0" bash -c "$1"`, name, script+"; exit $?")
	return b.launch(b.command(b.need("unshare"), args...))
}

func TestAContainerIsNoSandbox(t *testing.T) {
	b := newBox(t)
	b.underFirstProgram("sh", "--mount-proc", "evt run -d --name a sleep 600").wait().is("STARTED", 0).lacks("sandbox")
	b.underFirstProgram("sh", "--mount-proc", "evt run -t 0.1 sleep 600").wait().is("EXPIRED", 124).has("goes on").lacks("sandbox")
	b.underFirstProgram("sh", "--mount-proc", "SANDBOX_RUNTIME=1 evt run -t 0.1 sleep 600").wait().is("EXPIRED", 124).has("sandbox")
}

func TestPidsInANamespace(t *testing.T) {
	b := newBox(t)
	b.write("l", "")
	b.inNamespace("--mount-proc", "evt follow l --pid 4 --done X").wait().is("UNKNOWN", 3).has("not found")
	// Here /proc is the outer namespace's.
	b.inNamespace("", `for i in $(seq 50); do /bin/true; done; evt run --kill -t 0.5 -- sh -c 'echo $$ >pid; exec sleep 60'; ! kill -0 $(cat pid) 2>&- && exit 124`).wait().is("EXPIRED", 124)
	b.inNamespace("", `sleep 0.5 & evt follow l --pid $! --done X`).wait().is("FAILED", 1)

	w := b.worker()
	b.follow("l", "--pid", w.pid(), "--done", "X").stop()
	b.inNamespace("--mount-proc", "evt follow l --state s.evt --done X --pid "+w.pid()).wait().is("UNKNOWN", 3).has("sandbox")
}

func TestJobsAcrossSandboxes(t *testing.T) {
	b := newBox(t)
	holder := b.inNamespace("--mount-proc", "evt run --name a -- sh -c 'echo $$ >started; exec sleep 600'")
	b.awaitFile("started", "\n")
	b.inNamespace("--mount-proc", "evt wait a -t 0.2").wait().is("EXPIRED", 124).has("goes on").lacks("pid")
	b.inNamespace("", "evt stop a").wait().is("DONE", 0)
	holder.wait().is("FAILED", 1).has("stopped")

	for _, options := range []string{"", "--mount-proc"} {
		b.inNamespace(options, "evt run -t 0.1 sleep 600").wait().is("EXPIRED", 124).has("sandbox", "evt run --name").lacks("goes on")
	}
	b.inNamespace("--mount-proc", "evt run -d --name b sleep 600").wait().is("UNKNOWN", 3).has("nothing was started", "no -d")
	b.inNamespace("--mount-proc", "evt run -t 0.1 --name b sleep 600").wait().is("EXPIRED", 124)
	b.run("wait", "b").is("UNKNOWN", 3).has("sandbox")
}
