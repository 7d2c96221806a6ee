package proc

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/text/spell"
)

// step words the signals that are due, apart from the CONT that follows each TERM.
func step(o *order, members ...Member) string {
	var words []string
	GuessPipes(members)
	for _, due := range o.step(members) {
		if due.Signal != unix.SIGCONT {
			words = append(words, fmt.Sprint(spell.Signal(due.Signal), " ", due.Pid))
		}
	}
	return strings.Join(words, ", ")
}

func TestOrder(t *testing.T) {
	npm := Member{Pid: 10, Parent: 2, Name: "npm"}
	script := Member{Pid: 10, Parent: 2, Name: "bash"}
	shell := Member{Pid: 11, Parent: 10, Name: "sh"}
	server := Member{Pid: 12, Parent: 11, Name: "node"}
	worker := Member{Pid: 13, Parent: 12, Name: "node"}
	daemon := Member{Pid: 14, Parent: 2, Name: "redis"}
	tee := Member{Pid: 15, Parent: 10, Name: "tee"}
	cleanUp := Member{Pid: 16, Parent: 10, Name: "rm"}
	deaf := Member{Pid: 17, Parent: 10, Name: "sleep", Ignored: 1 << (unix.SIGTERM - 1)}
	type look struct {
		alive []Member
		want  string
	}
	for name, looks := range map[string][]look{
		"each follows its parent, and a shell its children": {
			{[]Member{npm, shell, server, worker}, "SIGTERM 10"},
			{[]Member{npm, shell, server, worker}, ""},
			{[]Member{shell, server, worker}, "SIGSTOP 11"},
			{[]Member{shell, server, worker}, "SIGTERM 12"},
			{[]Member{shell, server, worker}, ""},
			{[]Member{shell, worker}, "SIGTERM 11, SIGTERM 13"},
		},
		"a daemon outlives the main process": {
			{[]Member{npm, daemon}, "SIGTERM 10"},
			{[]Member{npm, daemon}, ""},
			{[]Member{daemon}, "SIGTERM 14"},
		},
		"an orphan that the main process waits for does not": {
			{[]Member{npm, shell, server}, "SIGTERM 10"},
			{[]Member{npm, server}, "SIGTERM 12"},
		},
		"a trap's commands and the script's tee are left alone": {
			{[]Member{script, tee}, "SIGSTOP 10"},
			{[]Member{script, tee}, "SIGTERM 10"},
			{[]Member{script, tee, cleanUp}, ""},
			{[]Member{tee}, ""},
			{[]Member{tee}, ""},
			{[]Member{tee}, ""},
		},
		"any other reader gets TERM a while after its writer has gone": {
			{[]Member{tee, worker}, "SIGTERM 13"},
			{[]Member{tee}, ""},
			{[]Member{tee}, ""},
			{[]Member{tee}, "SIGTERM 15"},
		},
		"a shell does not wait for a child that ignores TERM": {
			{[]Member{script, deaf}, "SIGSTOP 10"},
			{[]Member{script, deaf}, "SIGTERM 10, SIGTERM 17"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				order := newOrder(10, unix.SIGTERM)
				for i, l := range looks {
					if got := step(order, l.alive...); got != l.want {
						t.Fatalf("step %d gave %q, want %q", i+1, got, l.want)
					}
					time.Sleep(drainTime * 2 / 5)
				}
			})
		})
	}
}

func TestOrderWithAnotherSignal(t *testing.T) {
	const interrupt = 1 << (unix.SIGINT - 1)
	script := Member{Pid: 10, Parent: 2, Name: "bash", Caught: interrupt}
	for want, child := range map[string]Member{
		// The script dies of INT, or runs its trap.
		"SIGINT 11, then SIGINT 10": {Pid: 11, Parent: 10, Name: "sleep"},
		// After INT, the script would go on.
		"SIGINT 11, then SIGTERM 10": {Pid: 11, Parent: 10, Name: "python", Caught: interrupt},
		"SIGTERM 11, then SIGINT 10": {Pid: 11, Parent: 10, Name: "sleep", Ignored: interrupt},
	} {
		order := newOrder(10, unix.SIGINT)
		step(order, script, child)
		if got := step(order, script, child) + ", then " + step(order, script); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
