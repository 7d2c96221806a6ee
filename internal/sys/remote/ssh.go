package remote

import (
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// localPatience bounds a question to ssh's master or agent, which are on this machine.
const localPatience = 2 * time.Second

// hostOptions are for a link that is only a host's name.
var hostOptions = []string{"-T", "-o", "BatchMode=yes", "-o", "ConnectTimeout=15", "-o", "ServerAliveInterval=10", "-o", "ServerAliveCountMax=3"}

func (l Link) isSSH() bool { return filepath.Base(l.Argv[0]) == "ssh" }

// asGuest keeps an ssh command from doing what the user's config means for the user's own
// sessions. As their master, it would end them with the job, and it would take their ports.
func asGuest(argv []string) []string {
	options := []string{"-o", "ControlMaster=no", "-o", "RemoteCommand=none"}
	if !slices.ContainsFunc(argv[1:], asksForForwarding) {
		options = append(options, "-o", "ClearAllForwardings=yes")
	}
	return slices.Insert(argv, 1, options...)
}

func asksForForwarding(word string) bool {
	for _, start := range []string{"-L", "-R", "-D", "LocalForward", "RemoteForward", "DynamicForward"} {
		if strings.HasPrefix(strings.TrimPrefix(word, "-o"), start) {
			return true
		}
	}
	return false
}

func mentions(err error, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(err.Error(), phrase) })
}

// turnedAway reports a connection that sshd dropped before the login, as it does when more than ten are logging in.
func turnedAway(err error) bool {
	return mentions(err, "_exchange_identification", "Connection closed by ", "Connection reset by ")
}

// loginRefused reports a failure that servers count, and punish by locking the user out.
func loginRefused(err error) bool {
	return mentions(err, "Permission denied (", "Too many authentication failures")
}

// masterIsFull reports that ssh made a connection of its own, because the shared one took no more sessions.
func masterIsFull(err error) bool { return mentions(err, "Session open refused by peer") }

// master describes the user's shared connection to the host, or is "" if there is none.
func (l Link) master() string {
	if !l.isSSH() {
		return ""
	}
	return l.askLocally(slices.Concat(l.Argv[:1], []string{"-O", "check"}, l.Argv[1:])...)
}

// credentials changes when the user logs in again: it names the shared connection, and the agent's keys.
func (l Link) credentials() string { return l.master() + l.askLocally("ssh-add", "-l") }

// askLocally returns what a command prints, or "" if it fails.
func (l Link) askLocally(argv ...string) string {
	ctx, cancel := context.WithTimeout(context.Background(), localPatience)
	defer cancel()
	command := exec.CommandContext(ctx, argv[0], argv[1:]...)
	command.Dir = l.Dir
	command.WaitDelay = exitPatience
	answer, err := command.CombinedOutput()
	switch {
	case ctx.Err() != nil:
		return "no answer"
	case err != nil:
		return ""
	}
	return string(answer)
}
