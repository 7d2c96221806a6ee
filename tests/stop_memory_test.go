package tests

import (
	"regexp"
	"strconv"
	"syscall"
	"testing"
)

// hog fills 100 MiB, and then blocks on a pipe that the test holds open.
const hog = `sh -c 'echo $$ >pid; exec dd if=/dev/zero bs=104857600 count=1 >pipe'`

func TestAKilledJobTellsItsPeakMemory(t *testing.T) {
	for name, script := range map[string]string{"the job": "exec " + hog, "its child": hog + "; exit 2"} {
		t.Run(name, func(t *testing.T) {
			b := newBox(t)
			b.must(syscall.Mkfifo(b.path("pipe"), 0o600))
			run := b.job(script)
			b.shell("exec <pipe; head -c 1 >/dev/null; echo full; exec sleep 600").await("full")
			b.must(syscall.Kill(b.processesIn("pid", 1)[0].Pid, syscall.SIGKILL))
			got := run.wait().is("FAILED", 1)
			peak := regexp.MustCompile(`peak memory (\d+) MiB`).FindStringSubmatch(got.stdout)
			if peak == nil {
				t.Fatalf("no peak in %q", got.stdout)
			}
			if mebibytes, _ := strconv.Atoi(peak[1]); mebibytes < 100 || mebibytes > 130 {
				t.Errorf("the peak is %s MiB", peak[1])
			}
			if b.read("/proc/vmstat") != "" {
				got.has("the kernel counted").lacks("common reason")
			}
		})
	}
}
