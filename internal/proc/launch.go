package proc

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

func (k *keeper) launch() error {
	job := exec.Command(k.Argv[0], k.Argv[1:]...)
	if errors.Is(job.Err, exec.ErrDot) {
		job.Err = nil
	}
	job.Stdin, job.SysProcAttr = os.Stdin, &syscall.SysProcAttr{Setpgid: true}
	job.Env = append(os.Environ(), "PYTHONUNBUFFERED=1")
	kinds := []FrameKind{Output}
	if k.Probe {
		kinds = append(kinds, ErrorOutput)
	}
	for _, kind := range kinds {
		var ours, theirs *os.File
		if k.Terminal {
			ours, theirs, _ = openTerminal()
		}
		if ours != nil {
			job.Env = append(job.Env, plainTerminal...)
		} else {
			// Unlike a file or a socket, a pipe lets `echo x >/dev/stderr` neither fail nor truncate.
			var err error
			if ours, theirs, err = os.Pipe(); err != nil {
				return err
			}
			if !k.Probe {
				Widen(ours)
			}
		}
		defer theirs.Close()
		k.pumps = append(k.pumps, newPump(kind, ours))
		if job.Stderr = theirs; kind == Output {
			job.Stdout = theirs
		}
	}
	if err := job.Start(); err != nil {
		return startError(k.Argv[0], err)
	}
	k.pid = job.Process.Pid
	// Whoever feeds the job must learn when it stops reading.
	return os.Stdin.Close()
}
