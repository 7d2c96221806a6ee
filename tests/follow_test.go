package tests

import (
	"compress/gzip"
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"
)

// follow returns once evt has found its starting point, which its state shows.
func (b *box) follow(args ...string) *running {
	b.Helper()
	r := b.start(append([]string{"follow", "--state", "s.evt", "--window", "10ms", "--burst", "0", "--flood", "0"}, args...)...)
	b.until("the watch to begin", func() bool { return b.read("s.evt") != "" || !r.alive() })
	return r
}

// frozen does things while evt cannot look.
func (r *running) frozen(act func()) {
	r.signal(syscall.SIGSTOP)
	r.b.until("evt to stop", func() bool {
		if stat := r.b.read("/proc/" + r.pid() + "/stat"); stat != "" {
			return strings.Contains(stat, ") T ") || strings.Contains(stat, ") Z ")
		}
		return !r.alive() || strings.HasPrefix(r.b.shell("ps -o stat= -p "+r.pid()).wait().stdout, "T")
	})
	act()
	r.signal(syscall.SIGCONT)
}

// change is something that happens to logs/app.log, which held "old\na\n".
// It writes the lines b and c.
type change func(b *box)

const appLog = "logs/app.log"

var changes = map[string]change{
	"rename": func(b *box) {
		b.append(appLog, "b\n")
		b.rename(appLog, "logs/archived")
		b.write(appLog, "c\n")
	},
	"two renames": func(b *box) {
		b.rename(appLog, appLog+".2")
		b.write(appLog+".1", "b\n")
		b.write(appLog, "c\n")
	},
	"delete":        func(b *box) { b.must(os.Remove(b.path(appLog))); b.write(appLog, "b\nc\n") },
	"delete folder": func(b *box) { b.must(os.RemoveAll(b.path("logs"))); b.write(appLog, "b\nc\n") },
	"truncate":      func(b *box) { b.write(appLog, "b\nc\n") },
	"regrow":        func(b *box) { b.write(appLog, "b\n\n\n\n\n\n\n\n\nc\n") },
	"copy and truncate": func(b *box) {
		b.append(appLog, "b\n")
		b.write(appLog+"-20260102", b.read(appLog))
		b.write(appLog, "c\n")
	},
	"compress": func(b *box) {
		b.append(appLog, "b\n")
		b.rename(appLog, appLog+".1")
		b.write(appLog, "c\n")
		b.compress(appLog + ".1")
	},
	"dates inside the name": func(b *box) {
		b.rename(appLog, "logs/app-2026-01-01.log")
		b.write("logs/app-2026-01-02.log", "b\n")
		b.write(appLog, "c\n")
	},
	"replacement that goes on": func(b *box) {
		b.write("logs/.draft", b.read(appLog)+"b\nc\n")
		b.rename("logs/.draft", appLog)
	},
	"symlink": func(b *box) {
		b.append(appLog, "b\n")
		b.rename(appLog, "logs/first")
		b.write("other/second", "c\n")
		b.must(os.Symlink("../other/second", b.path(appLog)))
	},
}

// compress does what gzip does.
func (b *box) compress(name string) {
	b.Helper()
	info, err := os.Stat(b.path(name))
	b.must(err)
	file := b.open(name + ".gz")
	packer := gzip.NewWriter(file)
	b.put(packer, b.read(name))
	b.must(errors.Join(packer.Close(), file.Close(), os.Chtimes(file.Name(), info.ModTime(), info.ModTime()), os.Remove(b.path(name))))
}

func TestFollowSurvives(t *testing.T) {
	for name, change := range changes {
		for _, when := range []string{"watching", "not looking", "between watches"} {
			t.Run(name+" while "+when, func(t *testing.T) {
				b := newBox(t)
				b.write(appLog, "old\n")
				b.write(appLog+".7", "long ago\n")
				r := b.follow(appLog)
				b.append(appLog, "a\n")
				r.await("a\n")
				want := "a\nb\nc\n"
				switch when {
				case "watching":
					change(b)
				case "not looking":
					r.frozen(func() { change(b) })
				default:
					r.stop()
					change(b)
					r, want = b.follow(appLog), "b\nc\n"
				}
				r.await("c\n")
				r.stop().shows(want)
			})
		}
	}
}

func TestRetargetedSymlink(t *testing.T) {
	b := newBox(t)
	b.write("runs/1.log", "old\n")
	b.must(os.Symlink("runs/1.log", b.path("latest")))
	r := b.follow("latest")
	b.append("runs/1.log", "a\n")
	r.await("a\n")
	b.write("runs/2.log", "b\n")
	b.must(os.Symlink("runs/2.log", b.path("next")))
	b.rename("next", "latest")
	r.await("b\n")
	r.stop().shows("a\nb\n")
}

func TestWriterThatStaysOnTheRotatedFile(t *testing.T) {
	b := newBox(t)
	writer := b.open("app.log")
	r := b.follow("app.log")
	b.rename("app.log", "app.log.1")
	b.write("app.log", "new\n")
	r.await("new\n")
	b.put(writer, "late\n")
	r.await("late\n")
	r.stop()
	b.put(writer, "later, in ")
	b.append("app.log", "newer\n")
	r = b.follow("app.log")
	r.await("newer\n")
	b.put(writer, "two parts\n")
	r.await("parts\n")
	r.stop().shows("newer\nlater, in two parts\n")
}

func TestLineWrittenInParts(t *testing.T) {
	b := newBox(t)
	b.write("app.log", "old\nbe")
	r := b.follow("app.log")
	b.append("app.log", "gun\nhal")
	r.await("begun\n")
	r.stop().shows("begun\n")
	r = b.follow("app.log")
	b.append("app.log", "ves\n")
	r.await("ves\n")
	r.stop().shows("halves\n")
}

func TestUTF16IsFollowedFromItsEndAndAcrossWatches(t *testing.T) {
	b := newBox(t)
	wide := func(text string) string { return strings.Join(strings.Split(text, ""), "\x00") + "\x00" }
	b.write("ps.log", "\xff\xfe"+wide(strings.Repeat("old\r\n", 50000)))
	r := b.follow("ps.log")
	b.append("ps.log", wide("a\r\nhal"))
	r.await("a\n")
	r.stop().shows("a\n")
	b.append("ps.log", wide("ves\r\n"))
	b.follow("ps.log", "--once").wait().shows("halves\n")
}

func TestSeveralFilesAreNamedAndEachIsReadOnce(t *testing.T) {
	b := newBox(t)
	b.write("app.log", "")
	b.write("app.log.1", "")
	r := b.follow("app.log", "app.log.1", "./app.log", "DONE")
	b.append("app.log", "a\n")
	r.await("a\n")
	b.rename("app.log", "app.log.1")
	b.write("DONE", "b\n")
	r.await("b\n")
	r.stop().shows("app.log: a\n> DONE: b\n")
}

func TestFileNamesAreTakenAsTheyAre(t *testing.T) {
	b := newBox(t)
	b.needLinux()
	for _, text := range []string{"a\n", "b\n"} {
		b.append("caf\xe9,1.log", text)
		b.follow("caf\xe9,1.log", "--from", "start", "--once", "-t", "1m").wait().is("ENDED", 0).shows(text)
	}
}

func TestChangeWithoutNotificationIsFound(t *testing.T) {
	b := newBox(t)
	// As on NFS, a write through a link in another folder notifies nobody here.
	b.write("far/app.log", "")
	b.must(os.Link(b.path("far/app.log"), b.path("app.log")))
	r := b.follow("app.log")
	b.append("far/app.log", "a\n")
	r.await("a\n")
}

// asNobody makes root give up its right to read and signal everything.
func (b *box) asNobody(args ...string) *running {
	b.Helper()
	cmd := b.command(evt, args...)
	if os.Getuid() == 0 {
		b.must(os.Chmod(b.dir, 0o777))
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: 65534, Gid: 65534}
	}
	return b.launch(cmd)
}

func TestUnreadableSourceNamesTheCause(t *testing.T) {
	b := newBox(t)
	b.run("follow", ".").is("UNKNOWN", 3).has("folder")
	b.must(syscall.Mkfifo(b.path("fifo"), 0o600))
	b.run("follow", "fifo").is("UNKNOWN", 3).has("standard input")
	b.must(os.WriteFile(b.path("secret.log"), nil, 0))
	b.asNobody("follow", "secret.log").wait().is("UNKNOWN", 3).has("secret.log: permission denied")
}
