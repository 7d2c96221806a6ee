package tests

import (
	"strings"
	"testing"
)

func TestByteOrderMarkHidesNoLaterOutputOfAJob(t *testing.T) {
	b := newBox(t)
	b.write("report", "\xff\xfeo\x00k\x00\r\x00\n\x00")
	const script = "cat report; echo FATAL é"
	b.job(script, "--name", "a", "--failed", "^FATAL").wait().is("FAILED", 1).has("FATAL é\n")
	b.job(script, "--name", "b", "--done", "^ok$").wait().is("DONE", 0)
	b.awaitEnd("b")
	b.run("wait", "b", "--failed", "^FATAL").is("FAILED", 1)
	b.run("logs", "b").prints("ok\nFATAL é\n")
}

func TestBarLosesItsFillInLogsAndJobs(t *testing.T) {
	b := newBox(t)
	b.write("bar", "\r 40%|"+strings.Repeat("█", 80)+strings.Repeat(" ", 120)+"| 4/10 [00:04<00:06,  1.00it/s, loss=0.31]")
	b.speaker("a")("cat bar")
	b.until("the loss", func() bool { return strings.Contains(b.run("jobs").stdout, "40% 4/10 [loss=0.31]") })
	b.run("logs", "a").prints(" 40% 4/10 [00:04<00:06,  1.00it/s, loss=0.31]\n")
}

func TestLogsNotesWhereTheDiskCutTheOutput(t *testing.T) {
	b := newBox(t)
	b.bash("ulimit -f 64; evt run --name a -- seq 100000").is("DONE", 0)
	last := strings.Split(strings.TrimSpace(b.run("logs", "a", "-n", "2").stdout), "\n")
	if len(last) != 3 || !strings.HasPrefix(last[2], "(… a gap: evt could not save the output after this: file too large") {
		t.Errorf("got %q", last)
	}
}
