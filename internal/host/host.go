// Package host is the one table of the coding agents' programs that run evt.
// No other package names a host.
package host

import "time"

// A Host is a coding agent's program.
type Host struct {
	// Name is how evt's commands spell it, and is its program's name too.
	Name  string
	Title string
	// Variable holds the conversation's id in the commands that the model runs.
	Variable string
	// SandboxVariables are set in the commands that its sandbox confines.
	SandboxVariables []string
	// SandboxPrograms stand between its sandbox and the command.
	SandboxPrograms []string
	// Monitor is set if its monitor needs other limits than evt's usual ones.
	Monitor *Monitor
}

// A Monitor is a host's tool that hands each line of a command to the model.
type Monitor struct {
	// Variable is set in the commands that it runs.
	Variable  string
	LineBytes int
	Burst     int
	Heartbeat time.Duration
}

// All lists the hosts.
var All = []Host{
	{
		Name:             "claude",
		Title:            "Claude Code",
		Variable:         "CLAUDE_CODE_SESSION_ID",
		SandboxVariables: []string{"SANDBOX_RUNTIME"},
		SandboxPrograms:  []string{"bwrap", "apply-seccomp"},
	},
	{
		Name:             "codex",
		Title:            "Codex",
		Variable:         "CODEX_THREAD_ID",
		SandboxVariables: []string{"CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"},
		SandboxPrograms:  []string{"bwrap", "codex-linux-sandbox"},
	},
	{Name: "gemini", Title: "Gemini CLI"},
	{
		Name:     "qwen",
		Title:    "Qwen Code",
		Variable: "QWEN_CODE_SESSION_ID",
		// It takes each line as an event, passes five at once, and stops a monitor that is silent for 5 minutes.
		Monitor: &Monitor{Variable: "QWEN_CODE", LineBytes: 2000, Burst: 4, Heartbeat: 4*time.Minute + 55*time.Second},
	},
	{Name: "opencode", Title: "opencode", Variable: "EVT_OPENCODE_SESSION_ID"},
	{Name: "pi", Title: "pi", Variable: "PI_SESSION_ID"},
	{Name: "copilot", Title: "Copilot CLI", Variable: "COPILOT_AGENT_SESSION_ID"},
	{Name: "grok", Title: "Grok Build", Variable: "GROK_SESSION_ID"},
	{Name: "letta", Title: "Letta Code"},
}
