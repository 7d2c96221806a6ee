package keeper

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"sync"

	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/sys/endpoint"
	"evt/internal/sys/ready"
	"evt/internal/sys/remote"
	"evt/internal/text/rules"
	"evt/internal/text/spell"
)

// Checks returns the checks of r, whose commands run where the job does.
func Checks(j *record.Job, r state.Rules) (ready.Checks, error) {
	switch {
	case j.Link != nil:
		return rules.ChecksWith(r, (&remoteChecker{job: j}).run)
	case j.Cwd != "":
		return localChecks(j, r, inFolderOf(j))
	}
	return localChecks(j, r, ready.RunLocal)
}

// RecordedChecks returns the run's own checks, for another evt than its keeper, if it is safe to run them again.
func RecordedChecks(j *record.Job) (ready.Checks, error) {
	if len(j.Rules.Ready) == 0 || j.Link != nil {
		return Checks(j, j.Rules)
	}
	if err := j.MayRunChecks(); err != nil {
		return nil, err
	}
	return localChecks(j, j.Rules, inFolderOf(j))
}

// GivenChecks is Checks for those of a command line, and with the zero Job, for no job.
// It refuses a --ready that no shell could run, and a check of the wrong machine.
func GivenChecks(j *record.Job, r state.Rules) (ready.Checks, error) {
	for _, command := range r.Ready {
		if err := ready.CheckSyntax(command); err != nil {
			return nil, fmt.Errorf("--ready: %w", err)
		}
	}
	checks, err := Checks(j, r)
	for _, check := range checks {
		if check.Path != "" && (j.Link != nil || len(j.Command) == 0) {
			return nil, fmt.Errorf("--http: a path alone needs a job on this machine; write the whole URL, as in http://localhost:3000%s", check.Name)
		}
		if j.Link != nil && endpoint.IsLoopback(check.Host) {
			return nil, fmt.Errorf("%s would be checked on this machine, and the job is on another; name that host, or use --ready COMMAND, which runs there", check.Name)
		}
	}
	return checks, err
}

func inFolderOf(j *record.Job) ready.Runner {
	return func(ctx context.Context, shellCommand string) error {
		return ready.RunLocal(ctx, "cd "+spell.ShellWord(j.WorkFolder())+" || exit 126\n"+shellCommand)
	}
}

// A remoteChecker runs commands through a job's link, which it keeps open while they fail.
type remoteChecker struct {
	job    *record.Job
	mu     sync.Mutex
	runner *remote.Runner
}

func (c *remoteChecker) run(ctx context.Context, shellCommand string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.runner == nil {
		link, err := linkOf(c.job)
		if err != nil {
			return err
		}
		c.runner = &remote.Runner{Link: link}
	}
	var output bytes.Buffer
	var place remote.Place
	if status, err := c.job.Status(); err == nil && status.Remote != nil {
		place.Folder = status.Remote.Folder
	}
	command := remote.Command{Argv: place.Shell(shellCommand), Dir: c.job.Cwd}
	code, err := c.runner.Run(ctx, command, &output, &output)
	switch {
	case err != nil:
		return err
	case code != 0:
		return &ready.ExitError{Code: code, Output: output.Bytes()}
	}
	c.runner.Close()
	return nil
}

// linkOf returns the recorded link of a job on another machine, if this evt may run it.
func linkOf(j *record.Job) (remote.Link, error) {
	if err := j.MayRunLink(); err != nil {
		return remote.Link{}, err
	}
	link := remote.Here("", nil, nil)
	var err error
	if j.Link.On != "" {
		link, err = remote.ParseLink(j.Link.On)
	}
	// A link may name a file by a relative path, as ssh -i does.
	link.Dir = j.Folder
	if _, err := os.Stat(link.Dir); err != nil && link.Dir != "" {
		link.Dir = "/"
	}
	return link, err
}
