package proc

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/spool"
)

const (
	// stopGrace is the time between TERM and KILL.
	stopGrace = 2 * time.Second
	// checkInterval is how often the keeper looks at processes that should be ending.
	checkInterval = 20 * time.Millisecond
)

// IsKeeper reports whether this process was started to be a keeper.
func IsKeeper(args []string) bool { return len(args) > 4 && args[0] == keeperName }

// NotifyEnding relays the signals that end a watch. HUP stays ignored under nohup.
func NotifyEnding() <-chan os.Signal {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, unix.SIGINT, unix.SIGTERM)
	if !signal.Ignored(unix.SIGHUP) {
		signal.Notify(signals, unix.SIGHUP)
	}
	// Caught, a broken pipe is an error to handle. Ignored, children would inherit that.
	signal.Notify(make(chan os.Signal, 1), unix.SIGPIPE)
	return signals
}

type keeper struct {
	pid   int
	probe bool
	pumps []*pump
}

// Keep is the whole life of a keeper.
func Keep(args []string) {
	signals := NotifyEnding()
	adoptOrphans()
	frames := &frameWriter{out: os.Stdout}
	k := &keeper{probe: args[1] == probeMode}
	var log io.Writer
	if path := args[2]; path != "" {
		limit, _ := strconv.ParseInt(args[3], 10, 64)
		log = spool.Bound(os.NewFile(uintptr(unix.Stderr), path), limit)
	}
	if err := k.start(args[4:]); err != nil {
		frames.send(cannotStart, []byte(err.Error()))
		return
	}
	frames.sendNumber(started, uint32(k.pid))
	for _, p := range k.pumps {
		go p.run(frames, log)
	}
	reported := make(chan struct{})
	go func() {
		status := k.reapUntilExit()
		if k.probe {
			// A daemon that left the group, like ssh's ControlMaster, means to stay.
			_ = unix.Kill(-k.pid, unix.SIGKILL)
		}
		for _, p := range k.pumps {
			p.catchUp()
		}
		frames.sendNumber(Exited, uint32(status))
		close(reported)
		k.reapUntilExit()
	}()
	k.obey(signals, reported)
}

func (k *keeper) start(argv []string) error {
	job := exec.Command(argv[0], argv[1:]...)
	if errors.Is(job.Err, exec.ErrDot) {
		job.Err = nil
	}
	job.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	job.Env = append(os.Environ(), "PYTHONUNBUFFERED=1")
	kinds := []FrameKind{Output}
	if k.probe {
		kinds = append(kinds, ErrorOutput)
	}
	for _, kind := range kinds {
		// Only with a pipe does `echo x >/dev/stderr` neither fail nor truncate.
		pipe, jobEnd, err := os.Pipe()
		if err != nil {
			return err
		}
		defer jobEnd.Close()
		k.pumps = append(k.pumps, newPump(kind, pipe))
		if job.Stderr = jobEnd; kind == Output {
			job.Stdout = jobEnd
		}
	}
	if err := job.Start(); err != nil {
		return startError(argv[0], err)
	}
	k.pid = job.Process.Pid
	return nil
}

func startError(name string, err error) error {
	missing := errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist)
	_, statErr := os.Stat(name)
	switch {
	case missing && strings.ContainsAny(name, " |;&<>="):
		return errors.New("no such program; evt runs no shell, so write -- sh -c '…'")
	case missing && statErr == nil && strings.Contains(name, "/"):
		return fmt.Errorf("%s: the interpreter on its #! line is missing, or that line ends in CR", name)
	case errors.Is(err, unix.ENOEXEC):
		return fmt.Errorf("%s: not a program for this machine, nor a script with a #! line", name)
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return fmt.Errorf("%s: %w", name, err)
}

// reapUntilExit collects orphans until the job exits, or there are no children left.
func (k *keeper) reapUntilExit() (status unix.WaitStatus) {
	for {
		if pid, err := unix.Wait4(-1, &status, 0, nil); pid == k.pid || errors.Is(err, unix.ECHILD) {
			return status
		}
	}
}

// obey waits for evt's first order and carries it out.
func (k *keeper) obey(signals <-chan os.Signal, reported <-chan struct{}) {
	orders, cut := make(chan byte, 1), make(chan struct{})
	go func() {
		var order [1]byte
		if n, _ := os.Stdin.Read(order[:]); n == 1 {
			orders <- order[0]
			_, _ = io.Copy(io.Discard, os.Stdin)
		}
		close(cut)
	}()
	select {
	case <-cut:
	case order := <-orders:
		orders <- order
	}
	if len(orders) > 0 {
		switch order := <-orders; order {
		case orderRelease:
			if !k.probe {
				k.outlive(signals, reported)
			}
			return
		case orderStop:
			k.stop(cut)
		default:
			k.pass(unix.Signal(order), cut)
		}
	}
	k.killAll()
	// The last words of the job belong in its log.
	for _, p := range k.pumps {
		p.catchUp()
	}
}

// outlive logs a released job until it and all who share its pipe are done. It
// stands in for evt, so it passes signals on.
func (k *keeper) outlive(signals <-chan os.Signal, exited <-chan struct{}) {
	for len(signals) > 0 {
		<-signals
	}
	for _, done := range []<-chan struct{}{exited, k.pumps[0].ended} {
		for waiting := true; waiting; {
			select {
			case <-done:
				waiting = false
			case s := <-signals:
				if number, ok := s.(unix.Signal); ok {
					k.signalAll(k.family(), number)
				}
			}
		}
	}
}

// pass signals everyone and waits for all who may act on it, however long: a
// shell dies at once while its child is still saving a checkpoint. Those who
// ignore the signal would never end, so they are stopped afterwards.
func (k *keeper) pass(signal unix.Signal, cut <-chan struct{}) {
	members := k.family()
	var awaited []Identity
	for _, p := range members {
		if p.pid == k.pid || !ignores(p.pid, signal) {
			awaited = append(awaited, Identity{Pid: p.pid, Started: p.started, Seen: true})
		}
	}
	k.signalAll(members, signal)
	if waitUntil(func() bool { return !slices.ContainsFunc(awaited, Identity.Alive) }, cut, nil) {
		k.stop(cut)
	}
}

func (k *keeper) stop(cut <-chan struct{}) {
	k.signalAll(k.family(), unix.SIGTERM)
	waitUntil(func() bool { return len(k.family()) == 0 }, cut, time.After(stopGrace))
}

// killAll repeats, to catch processes forked meanwhile. It gives up on those it
// may not signal.
func (k *keeper) killAll() {
	waitUntil(func() bool {
		members := k.family()
		k.signalAll(members, unix.SIGKILL)
		return len(members) == 0
	}, nil, time.After(stopGrace))
}

func (k *keeper) family() []process { return family(os.Getpid(), k.pid) }

// signalAll signals each member once, and wakes any that is stopped.
func (k *keeper) signalAll(members []process, signal unix.Signal) {
	var targets []int
	for _, p := range members {
		if p.group != k.pid {
			targets = append(targets, p.pid)
		} else if !slices.Contains(targets, -k.pid) {
			targets = append(targets, -k.pid)
		}
	}
	for _, target := range targets {
		_ = unix.Kill(target, signal)
		_ = unix.Kill(target, unix.SIGCONT)
	}
}

func waitUntil(done func() bool, cut <-chan struct{}, deadline <-chan time.Time) bool {
	for !done() {
		select {
		case <-time.After(checkInterval):
		case <-cut:
			return false
		case <-deadline:
			return false
		}
	}
	return true
}
