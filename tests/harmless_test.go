package tests

import (
	"strings"
	"syscall"
	"testing"
)

func TestDescriptorsReachTheJob(t *testing.T) {
	b := newBox(t)
	b.bash(`evt run -- bash -c 'echo a >&3; cat <&9 >&200' 3>three 9<<<nine 200>far`).is("DONE", 0)
	b.bash(`evt run -d --name d -- sh -c 'echo b >&4' 4>four >/dev/null; evt wait d`).is("DONE", 0)
	b.bash(`evt poll --done-exit 0 -- sh -c 'echo c >&5' 5>five`).is("DONE", 0)
	if got := b.read("three") + b.read("far") + b.read("four") + b.read("five"); got != "a\nnine\nb\nc\n" {
		t.Errorf("got %q", got)
	}
}

func TestAJobGetsNoneOfEvtsDescriptors(t *testing.T) {
	b := newBox(t)
	const list = `for ((fd = 3; fd < 40; fd++)); do if { : >&$fd; } 2>/dev/null; then echo $fd; fi; done`
	b.write("list", list)
	want := b.bash(`bash list 7>file`).stdout
	b.bash(`evt run --stall 10m --log log -- bash list 7>file`).is("DONE", 0).shows(want)
	b.bash(`evt run --name n -- bash list 7>file`).is("DONE", 0).shows(want)
}

func TestStalledSaysWhatTheJobIsDoing(t *testing.T) {
	t.Parallel()
	for doing, script := range map[string]string{
		"asleep":            `evt run --stall 0.5 --kill -- sleep 600`,
		"using CPU":         `evt run --stall 0.5 --kill -- sh -c 'while :; do sh -c :; done'`,
		"stopped":           `evt run --stall 0.5 --kill -- sh -c 'kill -STOP $$'`,
		"waiting for input": `[ -p input ] || mkfifo input; evt run --stall 0.5 --kill -- cat <>input`,
	} {
		t.Run(doing, func(t *testing.T) {
			b := newBox(t)
			b.needLinux()
			// On a loaded machine, the job may get no CPU for a whole spell.
			b.until("STALLED to say so", func() bool {
				return strings.Contains(b.bash(script).is("STALLED", 4).stdout, "it is "+doing)
			})
		})
	}
}

func TestAWaitsOwnStallSaysWhatTheJobIsDoing(t *testing.T) {
	b := newBox(t)
	job := b.detach("a")
	b.must(syscall.Kill(job.Pid, syscall.SIGSTOP))
	b.run("wait", "a", "--stall", "0.5").is("STALLED", 4).has("it is stopped")
}

func TestExitZeroAfterAFailingTallyIsUnknown(t *testing.T) {
	const hidden = `sh -c '(echo "Tests: 4 failed, 80 passed, 84 total"; exit 1) | tail'`
	try(t, map[string]trial{
		"a pipe hides the exit": {`evt run -- ` + hidden, "UNKNOWN", parts("exit 0, but: Tests: 4 failed"), nil},
		"a later wait agrees":   {`evt run -d --name t -- ` + hidden + ` >/dev/null; evt wait t`, "UNKNOWN", parts("4 failed"), nil},
		"--exclude":             {`evt run --exclude '^Tests:' -- ` + hidden, "DONE", nil, nil},
		"expected failures":     {`evt run -- echo '==== 80 passed, 4 xfailed in 1.20s ===='`, "DONE", nil, nil},
		"a retry that passed":   {`evt run -- printf 'Tests: 4 failed, 4 total\nTests: 4 passed, 4 total\n'`, "DONE", nil, nil},
		"no tests ran":          {`evt run -- echo '==== no tests ran in 0.01s ===='`, "DONE", parts("but no tests ran"), nil},
		"a server that is gone": {`evt run --done ready -- sh -c 'echo ready; cat'`, "DONE", parts("has exited"), nil},
	})
}
