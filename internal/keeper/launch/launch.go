// Package launch decides whether a job may start, and makes way for it.
package launch

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"evt/internal/keeper"
	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/sys/proc"
	"evt/internal/sys/ready"
	"evt/internal/text/argv"
	"evt/internal/text/rules"
	"evt/internal/text/spell"
)

// A Request is a job that evt run is asked to start.
type Request struct {
	keeper.Request
	// Replace stops the job that has the same name.
	Replace bool
	// Checks are the run's, which must not hold before it starts.
	Checks ready.Checks
	// stopped says that MakeWay has stopped a job.
	stopped bool
}

// A Refusal says why a job was not started, though the command line is right.
type Refusal struct {
	Reason  string
	Details []string
}

func (r Refusal) Error() string { return r.Reason }

// Complete checks a run whose Command is as it was typed, and fills in what follows from that.
func Complete(run *state.Run) error {
	assignments, program := argv.SplitAssignments(run.Command)
	if len(program) == 0 {
		return errors.New("name the program after the variables: evt run -- NAME=value PROGRAM")
	}
	if len(assignments) > 0 {
		run.Command = append([]string{"env"}, run.Command...)
	}
	run.PassesVerdict = isEvt(program[0])
	r := run.Rules
	hasResult := r.HasDoneLines() || r.HasFailedLines() || r.HasChecks()
	if len(r.Begins) > 0 && !hasResult {
		return errors.New("--begins needs a sign of each build's result; add --done RE and --failed RE")
	}
	_, err := rules.Patterns(r, "--begins", r.Begins)
	return err
}

// MakeWay does what must come before Start. A mistake must not cost a running job.
func (r *Request) MakeWay(project record.Project) error {
	if r.Job.Detached && r.Job.Sandboxed {
		return Refusal{
			Reason:  "nothing was started, since this sandbox would end the job with this call",
			Details: []string{"run the same command with --name NAME and no -d, and leave it running as a background or open call"},
		}
	}
	// Behind env, a missing program would pass for a job that failed.
	if r.Job.Link == nil && (r.Replace || r.Job.Command[0] == "env") {
		if err := findProgram(r.Job.Command, r.Job.Cwd); err != nil {
			return Refusal{Reason: "cannot start the job: " + err.Error()}
		}
	}
	if !r.Replace {
		return nil
	}
	var err error
	r.stopped, err = replace(project, r.Job.Name)
	return err
}

// Start starts the job, or none. unread tells of the name's last result, if that was bad and nobody was told.
func (r *Request) Start(project record.Project) (started *keeper.Started, unread []string, err error) {
	if len(r.Job.Rules.Ports)+len(r.Job.Rules.URLs) > 0 {
		defer record.LockPorts()()
	}
	var last *record.News
	r.Approve = func(draft *record.Draft) error {
		last = unreadResult(draft.Previous)
		if last != nil && isRepeat(last.Job.Run, draft.Job.Run) {
			return refuseRepeat(last)
		}
		return refuseOtherServer(r.Checks)
	}
	started, err = keeper.StartJob(project, r.Request)
	if errors.As(err, new(keeper.LaunchError)) {
		err = Refusal{Reason: "cannot start the job" + r.Job.Link.Where() + ": " + err.Error()}
	}
	switch {
	case err != nil && r.stopped:
		return nil, nil, Refusal{Reason: err.Error(), Details: []string{"the old " + r.Job.Name + " was stopped"}}
	case err != nil || last == nil:
		return started, nil, err
	}
	return started, mention(last), nil
}

// findProgram fails if a local job's folder or program is not there. folder is the job's, or "" for this one.
func findProgram(command []string, folder string) error {
	if _, err := os.Stat(cmp.Or(folder, ".") + "/."); err != nil {
		return fmt.Errorf("--cwd %s: %s", folder, spell.Error(err))
	}
	if command[0] == "env" {
		command = command[1:]
	}
	assignments, program := argv.SplitAssignments(command)
	setsPath := slices.ContainsFunc(assignments, func(word string) bool { return strings.HasPrefix(word, "PATH=") })
	if setsPath || len(program) == 0 || strings.HasPrefix(program[0], "-") {
		// Only env can tell.
		return nil
	}
	path := program[0]
	if strings.Contains(path, "/") && !filepath.IsAbs(path) && folder != "" {
		path = filepath.Join(folder, path)
	}
	if _, err := exec.LookPath(path); err != nil && !errors.Is(err, exec.ErrDot) {
		return err
	}
	return nil
}

// isEvt reports that a program is evt, by its name or by being this very file.
func isEvt(program string) bool {
	if filepath.Base(program) == "evt" {
		return true
	}
	self, _ := proc.Self()
	ours, err := os.Stat(self)
	if err != nil {
		return false
	}
	theirs, err := os.Stat(program)
	return err == nil && os.SameFile(theirs, ours)
}
