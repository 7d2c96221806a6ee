package job

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// The locks in a run's folder. They work across pid namespaces, and end with their holders.
const (
	// runningLock is the keeper's until the result is written, and keeperLock until it exits.
	runningLock = "running.lock"
	keeperLock  = "keeper.lock"
	// watchLock is shared by the job's watches.
	watchLock = "watch.lock"
	// progressLock is held while the progress is replaced.
	progressLock = "progress.lock"
)

const (
	lockRetry    = 5 * time.Millisecond
	lockPatience = 10 * time.Second
)

func flock(file *os.File, how int) error {
	for {
		if err := unix.Flock(int(file.Fd()), how); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// lock takes a lock, waiting no longer than patience. Closing the file frees it.
func lock(path string, how int, patience time.Duration) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(patience); ; time.Sleep(lockRetry) {
		if err = flock(file, how|unix.LOCK_NB); err == nil {
			return file, nil
		}
		if !errors.Is(err, unix.EWOULDBLOCK) || !time.Now().Before(deadline) {
			_ = file.Close()
			return nil, fmt.Errorf("cannot lock %s: %w", path, err)
		}
	}
}

func (j *Job) path(name string) string { return filepath.Join(j.dir, name) }

// held reports whether anyone has a lock.
func (j *Job) held(name string) bool {
	file, err := os.Open(j.path(name))
	if err != nil {
		return false
	}
	defer file.Close()
	// Those who only look must not take each other for the holder.
	how := unix.LOCK_SH
	if name == watchLock {
		how = unix.LOCK_EX
	}
	return errors.Is(flock(file, how|unix.LOCK_NB), unix.EWOULDBLOCK)
}

// released returns a channel that closes when the keeper has let go of a lock.
func (j *Job) released(name string) <-chan struct{} {
	free := make(chan struct{})
	file, err := os.Open(j.path(name))
	wait := func() {
		if err == nil {
			_, _ = flock(file, unix.LOCK_SH), file.Close()
		}
		close(free)
	}
	if j.held(name) {
		go wait()
	} else {
		wait()
	}
	return free
}
