package proc

import (
	"fmt"
	"os"
	"os/signal"

	"golang.org/x/sys/unix"

	"evt/internal/text/spell"
)

// A Status is how a process ended.
type Status struct {
	// Code is the exit code, or 128 plus the Signal.
	Code   int
	Signal unix.Signal
	Memory Memory
}

// Memory is what the system shows of a job's memory when it ends.
type Memory struct {
	// Peak is the most bytes that one of its ended processes had resident, or 0 if that is not known.
	Peak int64
	// Kills counts the processes of this machine that the kernel killed for memory while the job ran.
	Kills      int
	KillsKnown bool
}

func (s Status) String() string {
	if s.Signal == 0 {
		return fmt.Sprintf("exit %d", s.Code)
	}
	return "killed by " + spell.Signal(s.Signal)
}

// StatusOf reads what wait gave.
func StatusOf(status unix.WaitStatus) Status {
	if status.Signaled() {
		return Status{Code: 128 + int(status.Signal()), Signal: status.Signal()}
	}
	return Status{Code: status.ExitStatus()}
}

// NotifyEnding relays the signals that end a watch. HUP stays ignored under nohup.
func NotifyEnding() <-chan os.Signal {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, unix.SIGINT, unix.SIGTERM, unix.SIGQUIT)
	if !signal.Ignored(unix.SIGHUP) {
		signal.Notify(signals, unix.SIGHUP)
	}
	// Caught, a broken pipe is an error to handle. Ignored, children would inherit that.
	signal.Notify(make(chan os.Signal, 1), unix.SIGPIPE)
	return signals
}
