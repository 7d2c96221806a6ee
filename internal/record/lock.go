package record

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"evt/internal/record/spool"

	"golang.org/x/sys/unix"
)

// The locks in a run's folder. They work across pid namespaces, and end with their holders.
const (
	// runningLock is the keeper's until the result is written, and keeperLock until it exits.
	runningLock = "running.lock"
	keeperLock  = "keeper.lock"
	// watchLock is shared by the job's watches.
	watchLock = "watch.lock"
	// positionLock is held while the position is replaced.
	positionLock = "progress.lock"
)

const (
	lockRetry    = 5 * time.Millisecond
	lockPatience = 10 * time.Second
)

var errBusy = errors.New("another evt holds it")

func flock(file *os.File, how int) error {
	for {
		if err := unix.Flock(int(file.Fd()), how); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// lock takes a lock on a file that it makes if need be, waiting no longer than patience. Closing the file frees it.
func lock(path string, how int, patience time.Duration) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	return await(file, how, patience)
}

// lockExisting is lock for a reader that may be unable to write to the file.
func lockExisting(path string, how int, patience time.Duration) (*os.File, error) {
	// NFS gives an exclusive lock only to a descriptor that can write.
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		file, err = os.Open(path)
	}
	if err != nil {
		return nil, err
	}
	return await(file, how, patience)
}

// await closes the file if it cannot get the lock.
func await(file *os.File, how int, patience time.Duration) (*os.File, error) {
	deadline := time.Now().Add(patience)
	for {
		err := flock(file, how|unix.LOCK_NB)
		if err == nil {
			return file, nil
		}
		if errors.Is(err, unix.EWOULDBLOCK) {
			err = errBusy
		}
		if !errors.Is(err, errBusy) || !time.Now().Before(deadline) {
			_ = file.Close()
			return nil, fmt.Errorf("cannot lock %s: %w", file.Name(), err)
		}
		time.Sleep(lockRetry)
	}
}

// blocked reports that a lock of this sort cannot be had now. It is true with an error, such as
// too many open files: that must never pass for a keeper that is gone.
func (j *Job) blocked(name string, how int) (bool, error) {
	file, err := lockExisting(j.path(name), how, 0)
	switch {
	case errors.Is(err, errBusy):
		return true, nil
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return true, err
	}
	_ = file.Close()
	return false, nil
}

// held reports that the keeper has one of its locks. The test is a shared lock,
// so that two who only look do not take each other for the keeper.
func (j *Job) held(name string) bool {
	held, _ := j.blocked(name, unix.LOCK_SH)
	return held
}

// Kept reports that the keeper is still there, as it is while anything that the job started is left.
func (j *Job) Kept() bool { return j.dir != "" && j.held(keeperLock) }

// released returns a channel that closes when the keeper has let go of a lock. If that cannot be told, it never does.
func (j *Job) released(name string) <-chan struct{} {
	free := make(chan struct{})
	file, err := os.Open(j.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		close(free)
	}
	if err != nil {
		return free
	}
	go func() {
		err := flock(file, unix.LOCK_SH)
		_ = file.Close()
		if err == nil {
			close(free)
		}
	}()
	return free
}

// LockShared says, until evt exits, that the job is being watched. Failing to is no reason not to watch.
// A foreign watch does not count, since it tells the owner nothing.
func (j *Job) LockShared() {
	if j.dir != "" && j.watchLock == nil && !j.IsForeign() {
		j.watchLock, _ = j.lockWatches(unix.LOCK_SH, lockPatience)
	}
}

// LockExclusive keeps new watches waiting until release is called. ok is false if the job is being watched.
func (j *Job) LockExclusive() (release func(), ok bool) {
	// Someone who only looks has the lock for a moment.
	held, err := j.lockWatches(unix.LOCK_EX, 2*lockRetry)
	return func() { _ = held.Close() }, !errors.Is(err, errBusy)
}

func (j *Job) lockWatches(how int, patience time.Duration) (*os.File, error) {
	held, err := lock(j.path(watchLock), how, patience)
	if err == nil || errors.Is(err, errBusy) {
		return held, err
	}
	return lockExisting(j.path(watchLock), how, patience)
}

// Watched reports that some watch is on the job.
func (j *Job) Watched() bool {
	watched, err := j.blocked(watchLock, unix.LOCK_EX)
	return watched && err == nil
}

// portsLock, in a home, is held from the look at a job's ports until its record is written.
const portsLock = "ports.lock"

// LockPorts keeps two runs that start at once from both finding a port unclaimed.
// Without a home there is no record by which to claim one, and so nothing to lock.
func LockPorts() (unlock func()) {
	home, err := spool.OwnHome()
	if err != nil {
		return func() {}
	}
	file, err := lock(filepath.Join(home.Path, portsLock), unix.LOCK_EX, lockPatience)
	if err != nil {
		return func() {}
	}
	return func() { _ = file.Close() }
}
