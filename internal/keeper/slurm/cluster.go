package slurm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"evt/internal/sys/remote"
	"evt/internal/text/spell"
)

// commandPatience bounds one command. With the controller down, Slurm's own give up after 9 s or more.
const commandPatience = 30 * time.Second

// plainly runs its arguments without the user's settings for them, which can hide a job, or make scancel do nothing.
const plainly = `unset $(env | sed -nE 's/^((SQUEUE|SCANCEL|SACCT|SCONTROL)_[A-Z0-9_]*)=.*/\1/p')
export SLURM_TIME_FORMAT=%s
exec "$@"`

// A cluster runs Slurm's own commands.
type cluster struct {
	runner *remote.Runner
	// name is "" for the one that the link leads to.
	name string
	// folder is that of the sbatch or srun that was run, if it was named by its path.
	folder string
	// variables are the NAME=value words of Slurm's that stood before it.
	variables []string
}

// A slurmError is a failure of a command, not of the link.
type slurmError struct{ message string }

func (e *slurmError) Error() string { return "Slurm does not answer: " + e.message }

func says(err error, phrase string) bool {
	return errors.As(err, new(*slurmError)) && strings.Contains(err.Error(), phrase)
}

// ask runs a command of Slurm's, and returns its output.
func (c cluster) ask(program string, arguments ...string) (string, error) {
	if c.name != "" {
		arguments = slices.Insert(arguments, 0, "-M", c.name)
	}
	return c.run(slices.Concat([]string{"sh", "-c", plainly, "sh", c.folder + program}, arguments)...)
}

func (c cluster) run(words ...string) (string, error) {
	late := &slurmError{"it was silent for " + spell.Duration(commandPatience)}
	ctx, cancel := context.WithTimeoutCause(context.Background(), commandPatience, late)
	defer cancel()
	var output, complaints strings.Builder
	code, err := c.runner.Run(ctx, remote.Command{Argv: slices.Concat(c.variables, words)}, &output, &complaints)
	if err == nil && code != 0 {
		message := strings.TrimSpace(complaints.String())
		err = &slurmError{fmt.Sprintf("%s (exit %d)", message[strings.LastIndexByte(message, '\n')+1:], code)}
	}
	return output.String(), err
}

// queue returns the tasks that the controller knows. With more than one id, squeue would fetch every job.
func (c cluster) queue(id string) ([]task, error) {
	answer, err := c.ask("squeue", "--noheader", "--array", "--states=all", "--jobs="+id, "--Format="+queueColumns)
	if says(err, "Invalid job id") {
		return nil, nil
	}
	tasks := parseQueue(answer, id)
	if err == nil && len(tasks) == 0 && strings.Contains(answer, id) {
		return nil, &slurmError{"evt cannot read this from squeue: " + strings.TrimSpace(answer)}
	}
	return tasks, err
}

var errNoAccounting = errors.New("this cluster has no accounting")

func (c cluster) accounts(id string) ([]task, error) {
	answer, err := c.ask("sacct", "--noheader", "--parsable2", "--allocations", "--jobs="+id, "--format="+accountColumns)
	if says(err, "storage is disabled") || says(err, "(exit 127)") {
		return nil, errNoAccounting
	}
	return parseAccounts(answer, id), err
}

// outputPaths returns the files of a task's output and errors. It is empty for a task that the controller has forgotten.
func (c cluster) outputPaths(id string) (paths []string, err error) {
	answer, err := c.ask("scontrol", "show", "job", id)
	if says(err, "Invalid job id") {
		return nil, nil
	}
	for _, key := range []string{"StdOut=", "StdErr="} {
		_, rest, _ := strings.Cut(answer, "\n   "+key)
		path, _, _ := strings.Cut(rest, "\n")
		if path != "" && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths, err
}

// steps returns the ids of a job's steps that srun has started.
func (c cluster) steps(id string) ([]string, error) {
	answer, err := c.ask("squeue", "--noheader", "--steps", "--jobs="+id, "--format=%i")
	return slices.DeleteFunc(strings.Fields(answer), func(step string) bool {
		// The others are ID.batch and ID.extern.
		return !strings.HasPrefix(step, id) || !strings.ContainsAny(step[len(step)-1:], "0123456789")
	}), err
}

func (c cluster) cancel(arguments ...string) error {
	_, err := c.ask("scancel", arguments...)
	if says(err, "Invalid job id") || says(err, "already completing or completed") {
		return nil
	}
	return err
}
