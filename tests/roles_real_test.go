//go:build realtools

package tests

import (
	"os/exec"
	"strings"
	"testing"
)

func TestRealPackageManagersShowTheirScripts(t *testing.T) {
	t.Parallel()
	for _, manager := range parts("npm", "pnpm", "yarn") {
		t.Run(manager, func(t *testing.T) {
			b := newBox(t)
			b.write("app/a.ts", "export const a = 1\n")
			b.write("app/tsconfig.json", `{"compilerOptions": {"noEmit": true, "types": []}}`)
			b.write("app/package.json", `{"name": "a", "version": "1.0.0", "scripts": {
				"dev": "tsc --watch", "test": "concurrently -k -s first \"tsc --watch\" e2e"}}`)
			b.program("e2e", "cd ..; "+gated("e2e"))
			b.run("run", "--name", "dev", "--cwd", "app", "--", manager, "run", "dev").is("DONE", 0).has("build 1 passed")

			run := b.start("run", "--name", "e2e", "--cwd", "app", "--", manager, "run", "test")
			b.until("the build", func() bool { return strings.Contains(b.listed("e2e").Reason, "passed") })
			b.release("e2e", "exit 1")
			run.wait().is("FAILED", 1).has("exit 1")
		})
	}
}

func TestABareWaitLetsGoOfAnIdleTaskWithBuildsOnce(t *testing.T) {
	b := newBox(t)
	b.job(tscStarts+tscPasses+"; exec sleep 600", "-d", "--name", "dev").wait()
	wait := b.start("wait")
	b.run("wait", "dev", "-t", "30s").is("EXPIRED", 124)
	wait.wait().is("PENDING", 6).has("evt check dev")
	b.run("wait").refused("no job here")
}

// buildRelease builds a commit of the project's history as old-evt.
func (b *box) buildRelease(commit string) {
	b.Helper()
	build := exec.Command("sh", "-c", `mkdir "$1/old" && git archive "$0" | tar -xC "$1/old" && go build -C "$1/old" -trimpath -o ../old-evt`, commit, b.dir)
	build.Dir = root
	if output, err := build.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
}

func TestJobsOfAKeeperWithoutRolesGoOn(t *testing.T) {
	b := newBox(t)
	b.buildRelease("7b76f60")
	b.program("tsc", tscStarts+tscPasses+"; exec sleep 600")
	b.write("e2e.sh", "tsc --watch & "+gated("e2e"))
	b.bash(`./old-evt run -d --name types -- tsc --watch; ./old-evt run -d --name e2e --failed FATAL -- sh e2e.sh`)
	b.run("wait", "types").is("DONE", 0).has("build 1 passed")
	b.until("the build", func() bool { return strings.Contains(b.listed("e2e").Reason, "passed") })
	b.run("wait", "-t", "0.5").is("EXPIRED", 124).has("evt wait e2e")
	b.release("e2e", "echo FATAL x; exit 2")
	b.run("wait").is("FAILED", 1).has("FATAL x\n")
	b.run("stop", "--all").is("DONE", 0)
	b.awaitNothingLeft()
}
