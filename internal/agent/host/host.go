// Package host is the one table of the coding agents' programs that run evt.
// No other package names a host.
package host

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Host is a coding agent's program.
type Host struct {
	// Name is how evt's commands spell it, and is its program's name too.
	Name  string
	Title string
	// Variable holds the conversation's id in the commands that the model runs.
	Variable string
	// ShellMark is for a host that has no such id. It is set in those commands but not in the host,
	// whose process then stands for the conversation.
	ShellMark string
	// SandboxVariables are set in the commands that its sandbox confines.
	SandboxVariables []string
	// SandboxPrograms stand between its sandbox and the command.
	SandboxPrograms []string
	// Monitor is set if its monitor needs other limits than evt's usual ones.
	Monitor *Monitor
	// WakesAtExit says that it wakes the model when a command ends that the model left running.
	WakesAtExit bool

	Folder Folder
	// OwnSkills says that it reads skills from its Folder, and not from the one that the others share.
	OwnSkills bool
	// Hook is nil if it has none that can wake the model.
	Hook *Hook
}

// A Monitor is a host's tool that hands each line of a command to the model.
type Monitor struct {
	// Variable is set in the commands that it runs.
	Variable  string
	LineBytes int
	Burst     int
	Heartbeat time.Duration
}

// A Hook is how a host runs evt hook.
type Hook struct {
	// File is in the host's Folder. It is a Script, or else settings with the Entries.
	File string
	// Script has ProgramPlaceholder where the path of evt goes.
	Script string
	// Entries returns what runs a command, by event.
	Entries func(command string) map[string][]Entry
	// Blank is what a new File starts from, if that is more than an empty object.
	Blank string
	// Step is what the user has to do before the hook works.
	Step string
	// SeesResults says that it runs whenever the model has been given the end of a command.
	SeesResults bool
	// NoticedOutput, if set, returns the file with a command's output, if prompt is the host's notice that the command has ended.
	NoticedOutput func(prompt string) string
	// Route says how a verdict can reach the model.
	Route func(Session) Route
}

var (
	//go:embed opencode.js
	opencodePlugin string
	//go:embed pi.js
	piExtension string
)

// All lists the hosts.
var All = []Host{
	{
		Name:             "claude",
		Title:            "Claude Code",
		Variable:         "CLAUDE_CODE_SESSION_ID",
		SandboxVariables: []string{"SANDBOX_RUNTIME"},
		SandboxPrograms:  []string{"bwrap", "apply-seccomp"},
		WakesAtExit:      true,
		Folder:           Folder{Default: ".claude", Variable: "CLAUDE_CONFIG_DIR"},
		OwnSkills:        true,
		Hook:             &Hook{File: "settings.json", Entries: claudeEntries, NoticedOutput: claudeTaskOutput, Route: claudeRoute},
	},
	{
		Name:             "codex",
		Title:            "Codex",
		Variable:         "CODEX_THREAD_ID",
		SandboxVariables: []string{"CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"},
		SandboxPrograms:  []string{"bwrap", "codex-linux-sandbox"},
		Folder:           Folder{Default: ".codex", Variable: "CODEX_HOME"},
		Hook: &Hook{
			File:        "hooks.json",
			Entries:     codexEntries,
			Step:        "start codex at a terminal once, and trust evt's hooks when it asks",
			SeesResults: true,
			Route:       codexRoute,
		},
	},
	{
		Name:      "gemini",
		Title:     "Gemini CLI",
		ShellMark: "GEMINI_CLI",
		Folder:    Folder{Default: ".gemini", Variable: "GEMINI_CLI_HOME", Below: ".gemini"},
		Hook:      &Hook{File: "settings.json", Entries: geminiEntries, Route: blockingRoute},
	},
	{
		Name:     "qwen",
		Title:    "Qwen Code",
		Variable: "QWEN_CODE_SESSION_ID",
		// It takes each line as an event, passes five at once, and stops a monitor that is silent for 5 minutes.
		Monitor:     &Monitor{Variable: "QWEN_CODE", LineBytes: 2000, Burst: 4, Heartbeat: 4*time.Minute + 55*time.Second},
		WakesAtExit: true,
		Folder:      Folder{Default: ".qwen", Variable: "QWEN_HOME"},
		Hook:        &Hook{File: "settings.json", Entries: qwenEntries, Route: qwenRoute},
	},
	{
		Name:  "opencode",
		Title: "opencode",
		// evt's plugin sets it.
		Variable: "EVT_OPENCODE_SESSION_ID",
		Folder:   Folder{Default: ".config/opencode", Variable: "XDG_CONFIG_HOME", Below: "opencode"},
		Hook:     &Hook{File: "plugins/evt.js", Script: opencodePlugin, Route: opencodeRoute},
	},
	{
		Name:     "pi",
		Title:    "pi",
		Variable: "PI_SESSION_ID",
		Folder:   Folder{Default: ".pi/agent", Variable: "PI_CODING_AGENT_DIR"},
		Hook:     &Hook{File: "extensions/evt.js", Script: piExtension, Route: piRoute},
	},
	{
		Name:        "copilot",
		Title:       "Copilot CLI",
		Variable:    "COPILOT_AGENT_SESSION_ID",
		WakesAtExit: true,
		Folder:      Folder{Default: ".copilot", Variable: "COPILOT_HOME"},
		Hook:        &Hook{File: "hooks/evt.json", Blank: "{\n  \"version\": 1\n}\n", Entries: copilotEntries, Route: blockingRoute},
	},
	{
		Name:        "grok",
		Title:       "Grok Build",
		Variable:    "GROK_SESSION_ID",
		WakesAtExit: true,
		Folder:      Folder{Default: ".grok", Variable: "GROK_HOME"},
		Hook:        &Hook{File: "hooks/evt.json", Entries: grokEntries, Route: blockingRoute},
	},
	{
		Name:      "letta",
		Title:     "Letta Code",
		Folder:    Folder{Default: ".letta"},
		OwnSkills: true,
	},
}

// Find returns the host of that name.
func Find(name string) (Host, error) {
	i := slices.IndexFunc(All, func(h Host) bool { return h.Name == name })
	if i < 0 {
		return Host{}, fmt.Errorf("unknown host %q; the hosts are %s", name, strings.Join(Names(), ", "))
	}
	return All[i], nil
}

// Names lists the hosts' names.
func Names() (names []string) {
	for _, h := range All {
		names = append(names, h.Name)
	}
	return names
}
