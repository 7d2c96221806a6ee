package tests

import (
	"strings"
	"testing"
)

const pythonCrash = "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\nKeyError: 'lr'\n"

func TestFailedLineAfterTheLastOldDoneLineWins(t *testing.T) {
	b := newBox(t)
	signs := []string{"--done", "listening", "--failed", "FATAL"}
	const log = "listening\nFATAL first\nlistening\nFATAL second\n" + pythonCrash
	b.write("app.log", log)
	b.run(append([]string{"follow", "app.log", "--from", "start"}, signs...)...).is("FAILED", 1).has("FATAL second\n", "KeyError").lacks("FATAL first")
	b.filter(log, signs...).is("DONE", 0)
	b.run("--help").has("the first done or failed line decides")

	b.write("later.log", "")
	rearmed := append([]string{"later.log"}, signs...)
	b.follow(rearmed...).stop()
	b.append("later.log", "listening\n")
	b.rename("later.log", "later.log.1")
	b.write("later.log", "FATAL\n")
	b.follow(rearmed...).wait().is("FAILED", 1)
}

func TestDoneFileThatGrowsWaitsForItsWriter(t *testing.T) {
	b := newBox(t)
	writer := b.shell("echo a >>out.csv; read go; echo b >>out.csv")
	b.awaitFile("out.csv", "a\n")
	args := []string{"follow", "--from", "start", "--pid", writer.pid(), "--done-file", "out.csv"}
	b.until("the file to settle", func() bool {
		return strings.Contains(b.run(append(args, "-t", "2")...).is("EXPIRED", 124).stdout, "its job still runs")
	})
	r := b.follow(args[1:]...)
	writer.send("\n")
	r.wait().is("DONE", 0)
}

func TestVerdictSaysHowAPidsLogEnds(t *testing.T) {
	t.Parallel()
	const silent = "no error message"
	for name, c := range map[string]struct {
		log, flags, word string
		has, lacks       []string
	}{
		"a crash":         {pythonCrash, "", "UNKNOWN", []string{"its log ends in a crash report"}, []string{silent}},
		"a quiet end":     {"step 1\n", "", "UNKNOWN", []string{silent, "a clean end or a kill"}, []string{"crash"}},
		"a kill":          {"step 1\n", "--done-file out.json", "FAILED", []string{silent, "as after a kill", "out.json does not exist"}, []string{"crash"}},
		"an error":        {"step 1\nerror: no space left on device\n", "--done finished", "FAILED", nil, []string{silent, "crash"}},
		"an awaited sign": {pythonCrash, "--done finished", "FAILED", []string{"its log ends in a crash report"}, []string{silent}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBox(t)
			worker := b.worker()
			r := b.follow(append(strings.Fields(c.flags), "job.log", "--from", "start", "--pid", worker.pid())...)
			b.write("job.log", c.log)
			worker.kill()
			r.wait().is(c.word, exits[c.word]).has(c.has...).lacks(c.lacks...)
		})
	}
}

func TestFollowAccountsForWhatItRead(t *testing.T) {
	b := newBox(t)
	b.write("app.log", "old\n")
	r := b.follow("app.log", "--done", "end", "-e", "seen")
	b.append("app.log", "1\nseen a\n")
	r.await("seen a")
	b.rename("app.log", "app.log.1")
	b.write("app.log", "3\nseen b\n")
	r.await("seen b")
	r.frozen(func() { b.bash("mv app.log.1 app.log.2; cp app.log app.log.1; echo end >app.log") })
	r.wait().is("DONE", 0).has("read 5 lines through 2 rotations, with no gap")

	b.bash("rm s.evt app.log.*")
	r = b.follow("app.log")
	r.frozen(func() { b.write("app.log", "new\n") })
	r.await("new\n")
	r.stop().has("read 1 line through 1 rotation, and may have missed some")
}

func TestConditionDecidesOnABarThatHangs(t *testing.T) {
	b := newBox(t)
	b.write("bar", "\r 10%|#  | 1/10 [00:01<00:09, loss=0.3]\r 20%|## | 2/10 [00:02<00:08, loss=nan]")
	signs := []string{"--failed-if", "lr > 1", "--failed-if", "loss == nan"}
	const reason = "a line matched --failed-if 'loss == nan'"
	b.job("cat bar; exec sleep 600", signs...).wait().is("FAILED", 1).has(reason, " 20% 2/10 [")
	b.run(append([]string{"follow", "bar", "--from", "start"}, signs...)...).is("FAILED", 1).has(reason)
	b.filter("b\n", "--done", "a", "--done", "b|c").is("DONE", 0).has("matched --done 'b|c'")
	b.filter(`{"version":"1.1"}`, "--done-if", `version == "1.10"`).is("UNKNOWN", 3)
}

func TestDecidingLineIsMaskedButAMatchIsNot(t *testing.T) {
	b := newBox(t)
	const asked, picked = "ghp_Madeup0Madeup0Madeup0", "ghp_Madeup1Madeup1Madeup1"
	b.write("log", "WARN "+asked+"\nFATAL "+picked+"\n")
	for _, form := range []string{"evt SIGNS <log", "evt follow log --from start SIGNS", "evt poll SIGNS -- cat log"} {
		b.bash(strings.Replace(form, "SIGNS", "-e WARN --failed FATAL", 1)).is("FAILED", 1).has(asked, "FATAL ghp_***").lacks(picked)
	}
}
