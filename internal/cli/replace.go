package cli

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"evt/internal/keeper"
	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/sys/proc"
	"evt/internal/sys/ready"
	"evt/internal/text/rules"
	"evt/internal/watch/subject"
)

// portReleaseTime is how long a stopped job's ports may stay open, as while Docker removes its forwarder.
const portReleaseTime = 10 * time.Second

// makeWay does what must come before the start: a mistyped program must not cost a running job.
func (f *runFlags) makeWay(project record.Project, run state.Run, argv []string) error {
	// Behind env, a missing program would pass for a job that failed.
	if run.Link == nil && (f.Replace || isAssignment(argv[0])) {
		if err := findProgram(argv, run.Cwd); err != nil {
			return err
		}
	}
	if !f.Replace {
		return nil
	}
	return replaceJob(context.Background(), project, run)
}

// replaceJob stops the job that has the record's name, if there is one, and waits for its ports.
func replaceJob(ctx context.Context, project record.Project, run state.Run) error {
	old, err := project.Find(run.Name)
	if errors.As(err, new(record.NotFoundError)) {
		return nil
	}
	if err != nil {
		return err
	}
	keeper.Resume(old)
	wasRunning := old.Running()
	// An earlier run may have left a server that still has the port.
	for _, run := range project.Runs(run.Name) {
		if !run.HasProcesses() {
			continue
		}
		if _, err := run.Stop(ctx, proc.DefaultGrace); err != nil {
			return ioError{fmt.Errorf("cannot stop %s, so nothing was started: %w", old.Name, err)}
		}
	}
	if status, err := old.Status(); err == nil && status.End != nil {
		// Whoever replaces a job needs no news of it. If this fails, the name is refused once.
		_ = old.MarkReported(status.End)
	}
	if wasRunning {
		awaitClosed(ctx, old.Rules)
	}
	return nil
}

// awaitClosed gives up silently. A port that stays open is refused as another server's.
func awaitClosed(ctx context.Context, r state.Rules) {
	ctx, cancel := context.WithTimeout(ctx, portReleaseTime)
	defer cancel()
	checks, _ := rules.Checks(r)
	checks = slices.DeleteFunc(checks, func(check ready.Check) bool { return check.Port == "" })
	for len(checks.Holding()) > 0 && subject.Sleep(ctx, 100*time.Millisecond) {
		continue
	}
}

// splitAssignments parts the NAME=value words before a program from the rest.
func splitAssignments(argv []string) (assignments, program []string) {
	count := 0
	for count < len(argv) && isAssignment(argv[count]) {
		count++
	}
	return argv[:count], argv[count:]
}

func isAssignment(word string) bool {
	name, _, found := strings.Cut(word, "=")
	const letters = "abcdefghijklmnopqrstuvwxyz_"
	name = strings.ToLower(name)
	return found && name != "" && strings.ContainsAny(name[:1], letters) && strings.Trim(name, letters+"0123456789") == ""
}

// A missingProgram was found before anything was stopped or started.
type missingProgram struct{ error }

// findProgram fails if a local job's program is not there. folder is the job's, or "" for this one.
func findProgram(argv []string, folder string) error {
	assignments, program := splitAssignments(argv)
	if slices.ContainsFunc(assignments, func(word string) bool { return strings.HasPrefix(word, "PATH=") }) {
		// Only env can tell.
		return nil
	}
	path := program[0]
	if strings.Contains(path, "/") && !filepath.IsAbs(path) && folder != "" {
		path = filepath.Join(folder, path)
	}
	if _, err := exec.LookPath(path); err != nil && !errors.Is(err, exec.ErrDot) {
		return missingProgram{err}
	}
	return nil
}
