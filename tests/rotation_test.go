package tests

import (
	"os"
	"strings"
	"testing"
)

// Which files are read after which rotation is tested in package follow. Here are the verdicts.

// between has one watch of the log a end before a change, and another begin after it.
func between(before, change, flags string) string {
	watch := "evt follow a --state s --done finished " + flags
	return before + "; " + watch + " --from end -t 1ms >/dev/null; sleep .02; " + change + "; " + watch
}

func TestNoVerdictRestsOnADoubtfulFile(t *testing.T) {
	try(t, map[string]trial{
		"a failed line in the first copy of an empty log": {
			between(`: >a`, `echo FATAL >>a; cp a a.1; : >a; echo finished >>a`, `--failed FATAL`), "UNKNOWN", parts("finished\n", "a.1", "may be missed"), nil,
		},
		"no such line in it": {between(`: >a`, `echo calm >>a; cp a a.1; : >a; echo finished >>a`, `--failed FATAL`), "DONE", parts("a.1"), parts("missed")},
		"a failed line in a proven copy": {
			between(`echo x >a`, `echo FATAL >>a; cp a a.1; : >a; echo finished >>a`, `--failed FATAL`), "FAILED", nil, parts("missed"),
		},
		"a done line after a gap":    {between(`echo x >a`, `echo finished >a`, `--failed FATAL`), "UNKNOWN", parts("finished\n", "a failed one"), nil},
		"the same, asked again":      {between(`echo x >a`, `echo finished >a`, `--failed FATAL`) + ` >/dev/null; evt follow a --state s --done finished --failed FATAL`, "UNKNOWN", nil, parts("spent")},
		"with no signs of failure":   {between(`echo x >a`, `echo finished >a`, ``), "DONE", parts("may be missed"), nil},
		"a failed line after a gap":  {between(`echo x >a`, `echo FATAL >a`, `--failed FATAL`), "FAILED", nil, nil},
		"a done file after a gap":    {between(`echo x >a`, `: >a; touch f`, `--failed-if 'loss > 9' --done-file f`), "UNKNOWN", parts("f is written, but"), nil},
		"silence before a gap":       {between(`echo x >a`, `sleep 1; : >a`, `--stall 1 `) + ` -t .5`, "EXPIRED", nil, nil},
		"a worker's log, one empty":  {between(`: >a`, `echo rank 7 finished >a_7; : >a`, ``) + ` -t 1`, "EXPIRED", nil, nil},
		"a worker's log, one banner": {between(`echo start >a`, `printf 'start\nfinished\n' >a.1; echo step >>a`, ``) + ` -t 1`, "EXPIRED", nil, parts("finished")},
		"an old run, copied along":   {between(`echo finished >a.1; echo new >a`, `cp a.1 a.2; cp a a.1; : >a`, ``) + ` -t 1`, "EXPIRED", nil, parts("finished")},
		"an empty log, compressed":   {between(`: >a`, `echo finished >>a; mv a a.1; gzip a.1; : >a`, `--failed FATAL`), "DONE", nil, parts("missed")},
	})
}

func TestPatternThatMatchesRotationsReadsEachLineOnce(t *testing.T) {
	b := newBox(t)
	b.write("logs/a", "old\n")
	r := b.follow("logs/*")
	b.bash(`cd logs; echo 1 >>a; cp a a.1; sleep .1; : >a; echo 2 >>a`)
	r.await("2\n")
	r.stop().shows("logs/a: 1\nlogs/a: 2\n")
	b.bash(`cd logs; echo 3 >>a; mv a.1 a.2; mv a a.1; echo 4 >a; echo other >a-1`)
	r = b.follow("logs/*")
	r.await("other\n")
	r.stop().shows("logs/a: 3\nlogs/a: 4\nlogs/a-1: other\n").lacks("missed")
}

func TestPatternLetsGoOfTheRotationsThatItFoundAtFirst(t *testing.T) {
	for name, rotation := range map[string]string{
		"deleted":     `rm a.1; mv a a.1`,
		"compressed":  `gzip a.1; mv a.1.gz a.2.gz; cp a a.1; : >a`,
		"overwritten": `cp a a.1; : >a`,
	} {
		t.Run(name, func(t *testing.T) {
			b := newBox(t)
			b.write("a.1", "older\n")
			b.write("a", "old\n")
			b.follow("a*").stop()
			b.bash(`sleep .02; echo 1 >>a; ` + rotation + `; printf '2\nfinished\n' >>a`)
			b.follow("a*", "-e", ".", "--done", "finished", "--failed", "FATAL").wait().is("DONE", 0).shows("a: 1\na: 2\na: finished\n")
		})
	}
}

func TestPatternReArmedInTheMiddleOfARotationHasNoGap(t *testing.T) {
	b := newBox(t)
	b.write("a.1", "older\n")
	b.write("a", "old\n")
	r := b.follow("a*")
	b.bash(`sleep .02; mv a.1 a.2; mv a a.1; echo 1 >a`)
	r.await("1\n")
	r.stop()
	// The next a.1 is not there yet.
	b.bash(`rm a.2; mv a.1 a.2; echo finished >>a`)
	b.follow("a*", "--done", "finished", "--failed", "FATAL").wait().is("DONE", 0).lacks("missed")
}

func TestLogDeletedUnderItsWriterIsAGapAfterAReArm(t *testing.T) {
	b := newBox(t)
	b.write("a", "old\n")
	args := []string{"a", "-e", ".", "--done-file", "done", "--failed", "FATAL"}
	r := b.follow(args...)
	b.bash(`exec >>a; rm a; echo 1`)
	r.await("1\n")
	r.stop()
	b.write("done", "ok\n")
	b.follow(args...).wait().is("UNKNOWN", 3).has("lines may be missed")
}

func TestPatternDoesNotReadACopyThatWasOvertaken(t *testing.T) {
	b := newBox(t)
	b.write("a", "finished long ago\n")
	args := []string{"a*", "--from", "end", "-e", ".", "--done", "finished"}
	r := b.follow(args...)
	b.bash(`cp a a.1; echo 1 >>a`)
	r.await("1\n")
	b.write("a", "2\n")
	r.await("2\n")
	r.stop().shows("a: 1\na: 2\n").has("a.1; lines may be missed")
	b.append("a", "finished now\n")
	b.follow(args...).wait().is("DONE", 0).shows("a: finished now\n")
}

func TestPatternEntersASymlinkedFolder(t *testing.T) {
	b := newBox(t)
	b.write("far/a.log", "finished far\n")
	b.write("runs/1/a.log", "finished 1\n")
	b.must(os.Symlink("../far", b.path("runs/far")))
	b.must(os.Symlink("1", b.path("runs/0-latest")))
	b.follow("runs/*/a.log", "--from", "start", "--done", "finished", "--need", "all").wait().is("DONE", 0).
		has("2 files", "runs/far/a.log: finished far", "runs/1/a.log: finished 1")
}

func TestStateBesideItsLogKeepsItsLock(t *testing.T) {
	b := newBox(t)
	b.write("app.log", "old\n")
	args := []string{"follow", "app.log", "--state", "app.log.state", "--window", "10ms"}
	first := b.start(args...)
	b.awaitFile("app.log.state", "")
	b.rename("app.log", "app.log.1")
	b.write("app.log", "a\n")
	first.await("a\n")
	b.start(args...)
	first.wait().is("INTERRUPTED", 143).has("another watch")
}

func TestCompressedFileIsNotTakenForText(t *testing.T) {
	b := newBox(t)
	b.write("a.log", "X\n")
	b.compress("a.log")
	b.run("follow", "a.log.gz", "--from", "start", "--failed", "X").refused("a.log.gz", "zcat")
	b.write("b.log", "finished\n")
	r := b.run("follow", "a.log.gz", "b.log", "--from", "start", "--done", "finished", "-e", ".").is("DONE", 0).has("a.log.gz, are not read")
	if strings.Contains(r.lines(), "a.log.gz") {
		t.Errorf("got %s", r.stdout)
	}
}
