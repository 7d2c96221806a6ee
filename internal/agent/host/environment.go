package host

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Conversation names the conversation that evt was started in, or is empty outside any.
// Two names are the same conversation if they are equal.
//
// When one host runs another, a command inherits the ids of both. Its conversation is then
// "claude:A codex:B", which is not the outer "claude:A". So evt need not know which host is inside.
func Conversation() string {
	if passed := os.Getenv(conversationVariable); passed != "" {
		return passed
	}
	return conversation(Host.inheritedID)
}

const conversationVariable = "EVT_CONVERSATION"

// PassConversation keeps an evt that this one starts in the same conversation, also when the host is no longer above it.
func PassConversation() error { return os.Setenv(conversationVariable, Conversation()) }

// ConversationOf returns what Conversation gives in the commands of the session that runs this hook.
func (h Host) ConversationOf(s Session) string {
	return conversation(func(other Host) string {
		switch {
		case other.Name != h.Name:
			return other.inheritedID()
		case h.ShellMark != "":
			return strconv.Itoa(s.Process.Pid)
		}
		return s.ID
	})
}

func conversation(idIn func(Host) string) string {
	var ids []string
	for _, h := range All {
		if id := idIn(h); id != "" {
			ids = append(ids, h.Name+":"+id)
		}
	}
	return strings.Join(ids, " ")
}

// inheritedID is empty unless evt runs somewhere below this host.
func (h Host) inheritedID() string {
	if !isSet(h.ShellMark) {
		return os.Getenv(h.Variable)
	}
	p := findAncestor(func(p Process) bool { return p.startedWithout(h.ShellMark) })
	return strconv.Itoa(p.Pid)
}

// InSandbox reports that a host says it has confined this process.
func InSandbox() bool {
	return slices.ContainsFunc(All, func(h Host) bool {
		return slices.ContainsFunc(h.SandboxVariables, isSet)
	})
}

// InSubagent reports that evt was run by a subagent, where its environment shows that.
func InSubagent() bool {
	return slices.ContainsFunc(All, func(h Host) bool { return h.InSubagent != nil && h.InSubagent() })
}

// WakesAtExit reports that evt runs below a host which wakes the model when a command ends that it left running.
func WakesAtExit() bool {
	return slices.ContainsFunc(All, func(h Host) bool { return h.WakesAtExit && isSet(h.Variable) })
}

func isSet(variable string) bool { return os.Getenv(variable) != "" }

// IsSandboxProgram reports a program with which a host builds its sandbox.
func IsSandboxProgram(name string) bool {
	return slices.ContainsFunc(All, func(h Host) bool { return slices.Contains(h.SandboxPrograms, name) })
}

// SandboxTempDirs returns what $TMPDIR may be inside a host's sandbox, given what it is outside.
// The folders need not exist.
func SandboxTempDirs(tmp string, uid int) []string {
	var dirs []string
	for _, parent := range []string{os.Getenv("CLAUDE_CODE_TMPDIR"), tmp, "/tmp"} {
		dir := filepath.Join(parent, "claude-"+strconv.Itoa(uid))
		if parent != "" && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// ReadingMonitor returns the monitor that reads output, if it is one with limits of its own.
func ReadingMonitor(output *os.File) *Monitor {
	for _, h := range All {
		if h.Monitor == nil || !isSet(h.Monitor.Variable) {
			continue
		}
		// The host reads a socket. A pipe or a file belongs to a script, which expects the usual lines.
		if info, err := output.Stat(); err == nil && info.Mode()&fs.ModeSocket != 0 {
			return h.Monitor
		}
	}
	return nil
}
