package tests

import (
	"strings"
	"testing"
)

func TestDoneFileThatItsWriterHasOpen(t *testing.T) {
	b := newBox(t)
	writer := b.shell("exec >out.csv; echo a; read go; exec >&-; read end")
	b.awaitFile("out.csv", "a\n")
	r := b.follow("--from", "start", "--pid", writer.pid(), "--done-file", "out.csv")
	b.awaitFile("s.evt", "open_done_files")
	writer.send("\n")
	b.until("evt to see the file closed", func() bool { return !strings.Contains(b.read("s.evt"), "open_done_files") })
	writer.send("\n")
	r.wait().is("DONE", 0)
}

func TestDoneFileThatOnlyItsWritersEndCloses(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		file, text, word string
		rearms           bool
	}{
		"while watching":  {"out.csv", "a", "UNKNOWN", false},
		"between watches": {"out.csv", "a", "UNKNOWN", true},
		"whole JSON":      {"out.json", "[1]", "DONE", false},
		"half JSON":       {"out.json", "[1", "FAILED", false},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBox(t)
			writer := b.shell("exec >" + c.file + "; echo " + c.text + "; read go; exit 1")
			b.awaitFile(c.file, c.text)
			args := []string{"--from", "start", "--pid", writer.pid(), "--done-file", c.file}
			r := b.follow(args...)
			b.awaitFile("s.evt", "open_done_files")
			if c.rearms {
				r.stop()
			}
			writer.send("\n")
			writer.wait()
			if c.rearms {
				r = b.follow(args...)
			}
			r.wait().is(c.word, exits[c.word]).has(c.file)
		})
	}
}

func TestReaderOfADoneFileIsNoObstacle(t *testing.T) {
	b := newBox(t)
	b.write("out.csv", "a\n")
	b.shell("exec 3<out.csv; read go")
	b.run("follow", "--from", "start", "--done-file", "out.csv").is("DONE", 0)
}

func TestDoneFileIsNoPattern(t *testing.T) {
	b := newBox(t)
	b.run("follow", "--done-file", "out/part-*.json").refused("out/part-*.json", "written last")
	b.run("follow", "--done-file", "pages/[id].html", "-t", "1ms").is("EXPIRED", 124)
}
