// Package host is the one table of the coding agents' programs that run evt.
// No other package names a host.
package host

import (
	_ "embed"
	"encoding/json"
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
	// InSubagent, if set, reports a command of a subagent, which no hook can wake.
	InSubagent func() bool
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
	// ResultMark is set if it runs the hook at the end of each command. It is in each
	// line of its transcript that gives the model a tool's result.
	ResultMark string
	// DropsPrompts says that it forgets a prompt at Esc or an API error, though it runs the hook for it.
	// At the end of a turn it gives all that the model has said in it, or else NoResponse.
	DropsPrompts bool
	NoResponse   string
	// SharedProcess says that one process serves all the user's terminals.
	SharedProcess bool
	// HidesSkill says that the model is not told what evt's skill is for.
	HidesSkill bool
	// Unseen, if set, finds the output of a command of which the model is given only a part, or nothing.
	Unseen func(prompt string, toolResponse json.RawMessage) *Output
	// Checker, if set, returns the command that says what the user's rules make of the words that follow, or nil
	// if there are no rules. Other hosts are shown the commands that evt would run, and apply their rules themselves.
	Checker func(s Session, cwd string) []string
	// RulesReadText says that its rules do not see through quotes.
	RulesReadText bool
	// ViewScript, if set, is a second Script, which sees what is on the screen. The ViewSettings list it under "plugin".
	ViewScript, ViewFile, ViewSettings string
	// Route says how a verdict can reach the model.
	Route func(Session) Route
}

var (
	//go:embed opencode.js
	opencodePlugin string
	//go:embed opencode-tui.js
	opencodeViewPlugin string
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
		Hook:             &Hook{File: "settings.json", Entries: claudeEntries, Unseen: claudeUnseen, Route: claudeRoute},
	},
	{
		Name:             "codex",
		Title:            "Codex",
		Variable:         "CODEX_THREAD_ID",
		InSubagent:       inCodexSubagent,
		SandboxVariables: []string{"CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"},
		SandboxPrograms:  []string{"bwrap", "codex-linux-sandbox"},
		Folder:           codexFolder,
		Hook: &Hook{
			File:          "hooks.json",
			Entries:       codexEntries,
			Step:          "start codex at a terminal once, and trust evt's hooks when it asks",
			ResultMark:    `_call_output"`,
			SharedProcess: true,
			HidesSkill:    true,
			Checker:       codexChecker,
			Route:         codexRoute,
		},
	},
	{
		Name:      "gemini",
		Title:     "Gemini CLI",
		ShellMark: "GEMINI_CLI",
		Folder:    Folder{Default: ".gemini", Variable: "GEMINI_CLI_HOME", Below: ".gemini"},
		Hook: &Hook{
			File:         "settings.json",
			Entries:      geminiEntries,
			DropsPrompts: true,
			NoResponse:   "[no response text]",
			Unseen:       geminiUnseen,
			Route:        blockingRoute,
		},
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
		// evt's plugin sets these.
		Variable:   "EVT_OPENCODE_SESSION_ID",
		InSubagent: func() bool { return isSet("EVT_OPENCODE_SUBAGENT") },
		Folder:     Folder{Default: ".config/opencode", Variable: "XDG_CONFIG_HOME", Below: "opencode"},
		Hook: &Hook{
			File:          "plugins/evt.js",
			Script:        opencodePlugin,
			ViewScript:    opencodeViewPlugin,
			ViewFile:      "evt-tui.js",
			ViewSettings:  "tui.json",
			Unseen:        opencodeUnseen,
			RulesReadText: true,
			Route:         opencodeRoute,
		},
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
