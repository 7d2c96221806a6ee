package state

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// The lock is on a file of its own, since saving replaces the state's inode.
// A watch holds one byte of it, and one that wants to take over holds another
// meanwhile. That works where a signal would not, between sandboxes that hide
// each other's pids.
const (
	holderByte = 0
	askerByte  = 1

	retryInterval = 10 * time.Millisecond
	takeoverTime  = 10 * time.Second
)

type lock struct {
	file   *os.File
	wanted chan struct{}
}

func acquire(path string) (*lock, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|unix.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, err
	}
	l := &lock{file: file, wanted: make(chan struct{})}
	deadline := time.Now().Add(takeoverTime)
	for _, offset := range []int64{askerByte, holderByte} {
		if err := l.await(offset, deadline); err != nil {
			_ = file.Close()
			return nil, err
		}
	}
	if _, err := l.control(setLock, unix.F_UNLCK, askerByte); err != nil {
		_ = file.Close()
		return nil, err
	}
	go l.watchForAsker()
	return l, nil
}

func (l *lock) control(command int, kind int16, offset int64) (unix.Flock_t, error) {
	region := unix.Flock_t{Type: kind, Start: offset, Len: 1}
	err := unix.FcntlFlock(l.file.Fd(), command, &region)
	return region, err
}

func (l *lock) await(offset int64, deadline time.Time) error {
	for {
		_, err := l.control(setLock, unix.F_WRLCK, offset)
		if !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EACCES) {
			return err
		}
		if time.Now().After(deadline) {
			return errors.New("another watch does not give it up; end that one first")
		}
		time.Sleep(retryInterval)
	}
}

func (l *lock) watchForAsker() {
	for {
		// On the full second, follow is awake anyway.
		time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
		if asker, err := l.control(getLock, unix.F_WRLCK, askerByte); err == nil && asker.Type != unix.F_UNLCK {
			close(l.wanted)
			return
		}
	}
}
