package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A rotating log is written and rotated in one of the ways that programs do it.
type rotating struct {
	*chaos
	name string
	// naming is numbered, dated or inside; logrotate, if set, has the real tool's directives.
	naming, logrotate  string
	copies, compresses bool
	rotations          int
	// unread keeps it from rotating: where a pattern covers the rotations too, one
	// of a file that evt has never seen is just another file.
	unread bool

	// writer may stay on a file that was renamed, and rest is the second half of its last line.
	writer *os.File
	late   bool
	rest   string
}

func (c *chaos) newLog(path string) *rotating {
	l := &rotating{chaos: c, name: path, naming: []string{"numbered", "dated", "inside"}[c.random.IntN(3)], copies: c.chance(2), compresses: c.chance(3)}
	if c.chance(8) && c.withLogrotate {
		l.logrotate = map[bool]string{true: "copytruncate", false: "create"}[l.copies] + map[bool]string{true: "\ncompress\n" + []string{"", "delaycompress"}[c.random.IntN(2)]}[l.compresses]
		c.write(path+"_conf/rules", fmt.Sprintf("%s {\nrotate 99\n%s\n}\n", c.path(path), l.logrotate))
	}
	c.write(path, "")
	l.writer = c.open(path)
	c.Logf("%s: %s, copies %v, compresses %v, logrotate %q", path, l.naming, l.copies, l.compresses, l.logrotate)
	return l
}

func (c *chaos) tryFiles(byPattern bool) {
	logs := []*rotating{c.newLog("logs/app.log")}
	c.args = []string{"follow", "logs/app.log", "--state", "s.evt", "--match", ".", "--done", "finished", "--failed", "FATAL"}
	if byPattern {
		c.args[1] = []string{"logs/*.log", "logs/**/*", "logs/*"}[c.random.IntN(3)]
		c.args = append(c.args, "--exclude", "^[^Lf]")
		logs[0].unread = true
	}
	c.record(c.run(slices.Concat(c.args, chaosLimits, []string{"-t", "1ms"})...))
	// In most trials the log is only ever rotated, and then nothing may be lost.
	c.hostile = c.chance(3)
	disturb := func() {
		for range c.random.IntN(8) {
			if byPattern && len(logs) < 3 && c.chance(8) {
				logs = append(logs, c.newLog(fmt.Sprintf("logs/%c.log", 'p'+len(logs))))
				logs[len(logs)-1].unread = true
			}
			logs[c.random.IntN(len(logs))].act(c.hostile && !byPattern)
			c.dawdle()
		}
	}
	for range 3 {
		disturb()
		if last := c.oneWatch(disturb); last.Type == "done" || last.Type == "failed" || last.Type == "unknown" {
			c.Fatal("a verdict came too soon")
		}
		if c.chance(4) {
			c.catchUp(logs)
		}
	}
	c.catchUp(logs)
	c.append("logs/app.log", "finished\n")
	last := c.record(c.run(slices.Concat(c.args, chaosLimits)...))
	isRight := last.Type == "done" || last.Type == "unknown" && c.noted
	if !isRight || !strings.HasSuffix(last.Lines[len(last.Lines)-1], "finished") {
		c.Fatal("the verdict is wrong")
	}
	// Any line that was lost could have been a FATAL, so DONE allows no loss.
	c.noted = last.Type == "unknown"
}

// catchUp lets a watch read all there is. It may then destroy a file, with lines that are not read.
func (c *chaos) catchUp(logs []*rotating) {
	r := c.start(slices.Concat(c.args, chaosLimits, []string{"--max-lines", "0"})...)
	for _, l := range logs {
		l.reopen()
		l.writeLines(0)
		r.await(fmt.Sprintf(`L%d=%[1]d"`, c.written))
		l.unread = false
	}
	c.record(r.signal(syscall.SIGTERM).wait())
	if l := logs[c.random.IntN(len(logs))]; c.hostile && c.chance(3) {
		l.writeLines(0)
		c.ambiguous = true
		c.Log("destroyed", l.name)
		l.unread = c.args[1] != l.name
		if c.chance(2) {
			c.must(os.Remove(c.path(l.name)))
		}
		c.write(l.name, "")
		l.reopen()
	}
}

func (l *rotating) act(withSiblings bool) {
	switch choice := l.random.IntN(12); {
	case choice < 6:
		l.writeLines(l.random.IntN(2) * l.random.IntN(3))
	case choice < 10 && !l.unread:
		l.rotate()
	case choice == 10 && withSiblings && l.chance(2):
		l.Log("a decoy grows")
		l.append(l.name+"_7", "rank 7 finished-decoy\n")
		l.madeSibling()
	case choice == 10 && withSiblings:
		l.Log("a backup is made")
		l.write(fmt.Sprintf("%s.%d", l.name, 20260000+l.random.IntN(9999)), l.read(l.name))
		l.madeSibling()
	case l.late:
		l.reopen()
	}
}

// madeSibling waits for the next tick of the files' clock. A rotation with the very time of
// another sibling leaves no trace if the log was empty.
func (l *rotating) madeSibling() {
	l.ambiguous = true
	time.Sleep(11 * time.Millisecond)
}

// writeLines holds the last bytes back.
func (l *rotating) writeLines(heldBack int) {
	n := 1 + l.random.IntN(2)*l.random.IntN(9)
	text := l.rest + numbered("L%d=%[1]d", l.written+1, l.written+n)
	l.written += n
	l.put(l.writer, text[:len(text)-heldBack])
	l.rest = text[len(text)-heldBack:]
	l.Logf("%s has up to L%d, less %q", l.name, l.written, l.rest)
}

func (l *rotating) reopen() {
	l.put(l.writer, l.rest)
	l.must(l.writer.Close())
	l.writer = l.open(l.name)
	l.rest = ""
	l.late = false
}

func (l *rotating) rotate() {
	if l.late || l.compresses && !l.copies {
		l.reopen()
	}
	l.rotations++
	l.Log("rotation", l.rotations, "of", l.name)
	if l.logrotate != "" {
		if r := l.launch(l.command("logrotate", "-f", "-s", l.name+"_conf/state", l.name+"_conf/rules")).wait(); r.exit != 0 {
			l.Fatal(r.stderr)
		}
	} else {
		l.rotateByHand()
	}
	l.late = !l.copies
	if l.late && (l.compresses || l.rest == "" && l.chance(2)) {
		l.reopen()
	}
}

func (l *rotating) rotateByHand() {
	name := map[string]string{
		"numbered": l.name + ".1", "dated": fmt.Sprintf("%s-%08d", l.name, 20260100+l.rotations),
		"inside": fmt.Sprintf("%s-2026-01-%02d.log", strings.TrimSuffix(l.name, filepath.Ext(l.name)), l.rotations),
	}[l.naming]
	suffix := map[bool]string{true: ".gz"}[l.compresses]
	for n := l.rotations - 1; n > 0 && l.naming == "numbered"; n-- {
		l.rename(fmt.Sprint(l.name, ".", n, suffix), fmt.Sprint(l.name, ".", n+1, suffix))
	}
	if l.copies {
		l.write(name, l.read(l.name))
	} else {
		l.rename(l.name, name)
	}
	l.dawdle()
	l.write(l.name, "")
	if l.compresses {
		l.dawdle()
		l.compress(name)
	}
}
