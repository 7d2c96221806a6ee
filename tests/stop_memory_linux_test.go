//go:build realtools

package tests

import "testing"

// The kernel's counter is a stand-in, since a test must not run the machine out of memory.
func TestAKillForMemoryIsCounted(t *testing.T) {
	b := newBox(t)
	for after, want := range map[string]string{"7": "counted no kill", "8": "counted 1 kill"} {
		b.write("vmstat", b.read("/proc/vmstat"))
		b.write("job", "sed 's/^oom_kill .*/oom_kill "+after+"/' vmstat >later; cat later >vmstat; kill -KILL $$")
		script := "sed -i 's/^oom_kill .*/oom_kill 7/' vmstat; mount --bind vmstat /proc/vmstat; evt run -- sh job"
		b.underFirstProgram("sh", "--mount-proc", script).wait().is("FAILED", 1).has("SIGKILL", want)
	}
}
