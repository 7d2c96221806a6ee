package host

import (
	"os"
	"path/filepath"
	"slices"
)

// ProgramPlaceholder stands for the path of evt in a Hook's Script.
const ProgramPlaceholder = `"EVT_PROGRAM"`

// WaitFlag follows the command of a hook that only waits, beside the one that answers the same event.
const WaitFlag = " --wait"

// A Folder is where a host keeps the user's settings.
type Folder struct {
	// Default is relative to the home folder.
	Default string
	// Variable, if it is set, names the folder instead, or the one that has it Below.
	Variable, Below string
}

// Path returns the folder, which may not exist.
func (f Folder) Path(home string) string {
	if chosen := os.Getenv(f.Variable); chosen != "" {
		return filepath.Join(chosen, f.Below)
	}
	return filepath.Join(home, f.Default)
}

// SkillsFolder returns where the host looks for the user's skills.
func (h Host) SkillsFolder(home string) string {
	if h.OwnSkills {
		return filepath.Join(h.Folder.Path(home), "skills")
	}
	return filepath.Join(home, ".agents", "skills")
}

// An Entry is an item in an event's list in a host's settings: a hook, or a group of Hooks.
type Entry struct {
	Matcher     string  `json:"matcher,omitempty"`
	Hooks       []Entry `json:"hooks,omitempty"`
	Type        string  `json:"type,omitempty"`
	Command     string  `json:"command,omitempty"`
	Bash        string  `json:"bash,omitempty"`
	Timeout     int     `json:"timeout,omitempty"`
	TimeoutSec  int     `json:"timeoutSec,omitempty"`
	AsyncRewake bool    `json:"asyncRewake,omitempty"`
}

// week is how many seconds a hook may wait. By default hosts end one within 10 minutes, and tell the model nothing.
const week = 7 * 24 * 60 * 60

func group(hooks ...Entry) []Entry {
	for i := range hooks {
		hooks[i].Type = "command"
	}
	return []Entry{{Hooks: hooks}}
}

// only limits a group to some tools, or to some kinds of start.
func only(matcher string, entries []Entry) []Entry {
	entries[0].Matcher = matcher
	return entries
}

func claudeEntries(command string) map[string][]Entry {
	answer := Entry{Command: command}
	// No Stop comes after Esc, an API error or a resume.
	wait := Entry{Command: command + WaitFlag, Timeout: week, AsyncRewake: true}
	return map[string][]Entry{
		"SessionStart":       slices.Concat(group(answer), only("resume", group(wait))),
		"UserPromptSubmit":   group(answer, wait),
		"PreToolUse":         only("Bash|Monitor", group(answer)),
		"PostToolUse":        only("Bash", group(answer, wait)),
		"PostToolUseFailure": only("Bash", group(wait)),
		"Stop":               group(Entry{Command: command, Timeout: week, AsyncRewake: true}),
		"SessionEnd":         group(answer),
	}
}

// codexEntries should seldom change between releases: the user has to trust a changed hook again.
func codexEntries(command string) map[string][]Entry {
	return map[string][]Entry{
		"SessionStart":     group(Entry{Command: command}),
		"UserPromptSubmit": group(Entry{Command: command}),
		"PreToolUse":       only("Bash", group(Entry{Command: command})),
		"PostToolUse":      group(Entry{Command: command}),
		"Interrupt":        group(Entry{Command: command}),
		"Stop":             group(Entry{Command: command, Timeout: week}),
		"SessionEnd":       group(Entry{Command: command}),
	}
}

func geminiEntries(command string) map[string][]Entry {
	return map[string][]Entry{
		"SessionStart": group(Entry{Command: command}),
		"BeforeAgent":  group(Entry{Command: command}),
		"AfterTool":    only("run_shell_command", group(Entry{Command: command})),
		"AfterAgent":   group(Entry{Command: command, Timeout: week * 1000}),
	}
}

func qwenEntries(command string) map[string][]Entry {
	return map[string][]Entry{
		"SessionStart": group(Entry{Command: command}),
		"Stop":         group(Entry{Command: command}),
		"SessionEnd":   group(Entry{Command: command}),
	}
}

func copilotEntries(command string) map[string][]Entry {
	return map[string][]Entry{
		"sessionStart": {{Type: "command", Bash: command}},
		"agentStop":    {{Type: "command", Bash: command, TimeoutSec: week}},
	}
}

func grokEntries(command string) map[string][]Entry {
	return map[string][]Entry{
		"SessionStart": group(Entry{Command: command}),
		"Stop":         group(Entry{Command: command, Timeout: week}),
	}
}
