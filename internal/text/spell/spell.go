// Package spell puts values into words for a message.
package spell

import (
	"errors"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Ellipsis stands for text that is left out.
const Ellipsis = "…"

// Duration spells a length of time briefly: 0.4s, 41s, 4m50s, 2h5m.
func Duration(d time.Duration) string {
	switch {
	case d < time.Second && d >= 50*time.Millisecond:
		return strconv.FormatFloat(d.Round(100*time.Millisecond).Seconds(), 'f', -1, 64) + "s"
	case d < time.Minute:
		return max(d, 0).Round(time.Second).String()
	case d >= 48*time.Hour:
		return strconv.Itoa(int(d.Hours()/24)) + " days"
	case d >= time.Hour:
		d = d.Round(time.Minute)
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.Round(time.Second).String())
}

// Count spells a number of things: 1 event, 2 events.
func Count(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return strconv.Itoa(n) + " " + thing
}

// Error spells an error without its operation and path, which the caller says better.
func Error(err error) string {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err.Error()
	}
	return err.Error()
}

// Signal spells a signal's name, such as SIGTERM.
func Signal(signal unix.Signal) string {
	if name := unix.SignalName(signal); name != "" {
		return name
	}
	return signal.String()
}
