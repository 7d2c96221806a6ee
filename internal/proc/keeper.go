package proc

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/spool"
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
	var order [1]byte
	if n, _ := os.Stdin.Read(order[:]); n == 1 {
		cut := make(chan struct{})
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin)
			close(cut)
		}()
		switch order[0] {
		case orderRelease:
			if !k.probe {
				k.outlive(signals, reported)
			}
			return
		case orderStop:
			k.stop(cut)
		default:
			k.pass(unix.Signal(order[0]), cut)
		}
	}
	k.killAll()
	// The last words of the job belong in its log, unless that is stuck.
	logged := make(chan struct{})
	go func() {
		for _, p := range k.pumps {
			p.catchUp()
		}
		close(logged)
	}()
	select {
	case <-logged:
	case <-time.After(time.Second):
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

func (k *keeper) family() []process { return family(os.Getpid(), k.pid) }
