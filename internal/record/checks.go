package record

import (
	"bytes"
	"context"
	"path/filepath"
	"sync"

	"evt/internal/record/state"
	"evt/internal/sys/ready"
	"evt/internal/sys/remote"
	"evt/internal/text/rules"
	"evt/internal/text/spell"
)

// Checks returns the checks of r. Their commands run where the job does.
func (j *Job) Checks(r state.Rules) (ready.Checks, error) {
	switch {
	case j.Link != nil:
		return rules.ChecksWith(r, (&remoteChecker{job: j}).run)
	case j.Cwd != "":
		return rules.ChecksWith(r, j.runInCwd)
	}
	return rules.Checks(r)
}

func (j *Job) runInCwd(ctx context.Context, shellCommand string) error {
	dir := j.Cwd
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(j.Folder, dir)
	}
	return ready.RunLocal(ctx, "cd "+spell.ShellWord(dir)+" || exit 126\n"+shellCommand)
}

// A remoteChecker runs commands through a job's link, which it keeps open while they fail.
type remoteChecker struct {
	job    *Job
	mu     sync.Mutex
	runner *remote.Runner
}

func (c *remoteChecker) run(ctx context.Context, shellCommand string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.runner == nil {
		link, err := c.job.RemoteLink()
		if err != nil {
			return err
		}
		c.runner = &remote.Runner{Link: link}
	}
	var output bytes.Buffer
	command := remote.Command{Argv: []string{"sh", "-c", shellCommand}, Dir: c.job.Cwd}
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
