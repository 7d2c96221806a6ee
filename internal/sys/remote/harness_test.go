package remote

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"evt/internal/sys/proc"
)

// A farSide is a folder that stands in for another machine, with a link that stays on this one.
type farSide struct {
	*testing.T
	dir  string
	link Link
}

func newFarSide(t *testing.T) *farSide {
	t.Parallel()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	f := &farSide{T: t, dir: dir}
	f.must(err)
	f.must(os.Mkdir(f.path("tmp"), 0o755))
	f.through(`exec "$@"`)
	return f
}

// through makes the link a shell script, whose arguments are what it is to run.
func (f *farSide) through(script string) {
	f.link = Link{Name: "far", Dir: f.dir, Argv: []string{"env", "HOME=" + f.dir, "TMPDIR=" + f.path("tmp"), "sh", "-c", script, "link"}}
}

// withTools gives the far side only these programs.
func (f *farSide) withTools(names ...string) {
	f.must(os.Mkdir(f.path("bin"), 0o755))
	for _, name := range names {
		path, err := exec.LookPath(name)
		f.must(err)
		f.must(os.Symlink(path, f.path("bin/"+name)))
	}
	f.through(`PATH=$PWD/bin exec "$@"`)
}

func (f *farSide) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *farSide) path(name string) string { return filepath.Join(f.dir, name) }

func (f *farSide) write(name, text string) {
	f.Helper()
	f.must(os.WriteFile(f.path(name), []byte(text), 0o644))
}

func (f *farSide) read(name string) string {
	text, _ := os.ReadFile(f.path(name))
	return string(text)
}

func (f *farSide) until(what string, condition func() bool) {
	f.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (f *farSide) prepare(command Command) *Process {
	f.Helper()
	job, err := Prepare(f.Context(), f.link, command)
	f.must(err)
	f.Cleanup(func() {
		job.persistence = 0
		job.Stop(proc.StopPlan{}, nil)
		job.Close()
	})
	return job
}

func (f *farSide) start(argv ...string) *Process {
	f.Helper()
	job := f.prepare(Command{Argv: argv})
	f.must(job.Start(f.Context()))
	return job
}

func (f *farSide) attach(place Place, offset int) *Process {
	job := Attach(f.link, place, int64(offset))
	f.Cleanup(job.Close)
	return job
}

// A story is what Next has given.
type story struct {
	output strings.Builder
	events []proc.Event
}

func (s *story) find(kind proc.EventKind) (proc.Event, bool) {
	for _, event := range s.events {
		if event.Kind == kind {
			return event, true
		}
	}
	return proc.Event{}, false
}

func (s *story) has(kind proc.EventKind) bool {
	_, found := s.find(kind)
	return found
}

// follow calls Next until done.
func (s *story) follow(job *Process, done func() bool) *story {
	buffer := make([]byte, 32<<10)
	for !done() {
		event := job.Next(buffer)
		if event.Kind == proc.WroteOutput {
			s.output.Write(buffer[:event.N])
		} else if event.Kind != proc.CaughtUp {
			s.events = append(s.events, event)
		}
	}
	return s
}

func (s *story) upTo(job *Process, kind proc.EventKind) *story {
	return s.follow(job, func() bool { return s.has(kind) || s.has(proc.ProgramVanished) })
}

func (s *story) upToText(job *Process, text string) *story {
	return s.follow(job, func() bool { return strings.Contains(s.output.String(), text) })
}

func whole(job *Process) *story { return new(story).upTo(job, proc.OutputClosed) }

func (f *farSide) wantEnd(s *story, code int, output string) {
	f.Helper()
	if exit, exited := s.find(proc.ProgramExited); !exited || exit.Status.Code != code {
		f.Errorf("want exit %d, got %+v", code, s.events)
	}
	if got := s.output.String(); got != output {
		f.Errorf("want %d bytes, %.200q; got %d, %.200q", len(output), output, len(got), got)
	}
}

func (f *farSide) wantError(err error, text string) {
	f.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		f.Errorf("want an error with %q, got %v", text, err)
	}
}

func (f *farSide) wantEvent(s *story, kind proc.EventKind, text string) {
	f.Helper()
	event, _ := s.find(kind)
	f.wantError(event.Err, text)
}

func (f *farSide) wantNoFolder() {
	f.Helper()
	if left, _ := os.ReadDir(f.path("tmp")); len(left) > 0 {
		f.Errorf("left behind: %v", left)
	}
}
