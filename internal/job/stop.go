package job

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"evt/internal/proc"
	"evt/internal/state"
)

// stopFile asks the keeper to stop the job. It holds the grace period, as in 30s.
const stopFile = "stop"

// keeperPatience is how much longer than its longest a keeper may take over a stop.
const keeperPatience = 10 * time.Second

// Stop ends the job and its descendants, and waits until they are gone or ctx ends.
func (j *Job) Stop(ctx context.Context, grace time.Duration) error {
	if j.Kept() {
		if err := j.RequestStop(grace); err != nil {
			return err
		}
		select {
		case <-j.released(keeperLock):
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(proc.LongestStop(grace) + keeperPatience):
			return errors.New("its keeper does not answer; it may be suspended")
		}
	}
	status, err := j.Status()
	switch {
	case err != nil:
		return err
	case status.AwaitsKeeper():
		return errors.New(strings.Join(slices.Insert(status.End.Details, 0, "it has no keeper on this machine"), "; "))
	case status.Lost:
		return proc.Identity(status.Process).Stop(grace, nil).Err
	case status.StopError != "":
		if status.End != nil && status.End.Kind == state.Vanished {
			// The error tells of that end, so the name is free at once.
			_ = j.MarkReported(status.End)
		}
		return errors.New(status.StopError)
	}
	return nil
}

// RequestStop asks the keeper to stop the job, and does not wait.
func (j *Job) RequestStop(grace time.Duration) error {
	return j.writeAsReader(func(dir string) error {
		file, err := os.OpenFile(filepath.Join(dir, stopFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		if err != nil {
			return err
		}
		// On a full disk the request stands all the same, with the usual grace.
		_, _ = file.WriteString(grace.String() + "\n")
		return file.Close()
	})
}

// StopRequest reports whether a reader has asked for a stop, and with what grace.
func (j *Job) StopRequest() (grace time.Duration, ok bool) {
	if j.dir == "" {
		return 0, false
	}
	paths := j.readerFiles(stopFile)
	if len(paths) == 0 {
		return 0, false
	}
	text, _ := os.ReadFile(paths[0])
	grace, err := time.ParseDuration(strings.TrimSpace(string(text)))
	if err != nil {
		return proc.DefaultGrace, true
	}
	return grace, true
}
