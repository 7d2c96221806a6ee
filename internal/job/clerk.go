package job

import (
	"os"
	"sync"
	"time"

	"evt/emit"
	"evt/internal/proc"
	"evt/internal/state"
)

// clerk writes a job's log and result, within its keeper.
type clerk struct {
	*Job
	files []*os.File
	// log is nil once it has failed.
	log *logWriter

	mu     sync.Mutex
	status state.JobStatus
	size   int64
}

// NewClerk takes over the files that Start gave the keeper.
func NewClerk(spec proc.Spec) proc.Clerk {
	c := &clerk{Job: &Job{dir: string(spec.Brief)}, files: spec.Files}
	if c.dir != "" {
		c.log = &logWriter{Job: c.Job, file: c.files[logIndex], patient: !spec.Detached}
	}
	return c
}

func (c *clerk) update(change func(*state.JobStatus)) state.JobStatus {
	c.mu.Lock()
	defer c.mu.Unlock()
	if change(&c.status); c.dir != "" {
		// Nobody is there to tell, and a watch takes no result for UNKNOWN.
		_ = c.status.Overwrite(c.files[statusIndex])
	}
	return c.status
}

func (c *clerk) Started(id proc.Identity) {
	c.update(func(s *state.JobStatus) { s.Process = state.Process(id) })
}

func (c *clerk) Log(output []byte) (unsaved []byte) {
	if userLog := c.files[copyIndex]; userLog != nil {
		if _, err := userLog.Write(output); err != nil {
			c.files[copyIndex] = nil
			c.update(func(s *state.JobStatus) { s.CopyError = emit.PlainError(err) })
		}
	}
	if c.log == nil {
		return output
	}
	n, err := c.log.write(output)
	c.mu.Lock()
	c.size += int64(n)
	c.mu.Unlock()
	if err != nil {
		c.log = nil
		c.update(func(s *state.JobStatus) { s.LogError = emit.PlainError(err) })
	}
	return output[n:]
}

func (c *clerk) Ended(exit proc.Status, stopped bool) []byte {
	status := c.update(func(s *state.JobStatus) {
		s.Ended, s.Code, s.Signal, s.Stopped, s.Size = time.Now(), exit.Code, int(exit.Signal), stopped, c.size
	})
	_ = c.files[runningIndex].Close()
	return status.Encode()
}

func (c *clerk) StopWanted() bool {
	_, err := os.Stat(c.path(stopFile))
	return c.dir != "" && err == nil
}
