// Package ports tells which processes listen on which TCP ports. What the system does not show is left out.
package ports

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"evt/batch"
	"evt/internal/sys/proc"
	"evt/internal/text/secret"
	"evt/internal/text/spell"
)

// A Listener is a process that has a port open for connections. Several may share one.
type Listener struct {
	Port int
	proc.Member
}

// OfJob returns the listeners of the job that main leads, by port. known is false if it cannot be seen from here.
func OfJob(main proc.Identity) (listeners []Listener, known bool) {
	members, known := main.Family()
	return among(members), known
}

// Holder returns the oldest process that listens on a port. Another user's is not shown.
func Holder(port int) (holder Listener, found bool) {
	listeners := slices.DeleteFunc(among(proc.All()), func(l Listener) bool { return l.Port != port })
	if len(listeners) == 0 {
		return holder, false
	}
	return slices.MinFunc(listeners, func(a, b Listener) int { return a.StartTime().Compare(b.StartTime()) }), true
}

// among has a process twice if its port is open for both IPv4 and IPv6.
func among(members []proc.Member) (listeners []Listener) {
	portsOf := newFinder()
	for _, m := range members {
		for _, port := range portsOf(m) {
			listeners = append(listeners, Listener{port, m})
		}
	}
	slices.SortStableFunc(listeners, func(a, b Listener) int { return a.Port - b.Port })
	return listeners
}

// Describe names the process by its pid, command, folder and age.
func (l Listener) Describe() string {
	const commandWidth = 100
	words := strings.Fields(strings.Join(secret.MaskCommand(commandLine(l.Member)), " "))
	command := batch.Clip([]byte(strings.Join(words, " ")), 0, 0, commandWidth)
	text := fmt.Sprintf("pid %d (%s)", l.Pid, command)
	if folder := workingFolder(l.Member); folder != "" {
		text += " in " + folder
	}
	return text + ", started " + spell.Duration(max(0, time.Since(l.StartTime()))) + " ago"
}
