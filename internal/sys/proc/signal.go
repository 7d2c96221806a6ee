package proc

import (
	"errors"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// stopSignals are those with which programs are asked to end.
var stopSignals = []unix.Signal{
	unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGQUIT, unix.SIGABRT, unix.SIGUSR1, unix.SIGUSR2, unix.SIGKILL,
}

// ParseStopSignal takes a signal as kill does: INT, SIGINT, int or 2.
func ParseStopSignal(text string) (unix.Signal, error) {
	name := "SIG" + strings.TrimPrefix(strings.ToUpper(text), "SIG")
	var names []string
	for _, signal := range stopSignals {
		if name == unix.SignalName(signal) || text == strconv.Itoa(int(signal)) {
			return signal, nil
		}
		names = append(names, SignalWord(signal))
	}
	return 0, errors.New(strconv.Quote(text) + " is no signal that ends a job; write one of " + strings.Join(names, ", "))
}

// SignalWord names a signal as kill does, such as TERM. Unlike its number, that is the same on all systems.
func SignalWord(signal unix.Signal) string { return strings.TrimPrefix(unix.SignalName(signal), "SIG") }
