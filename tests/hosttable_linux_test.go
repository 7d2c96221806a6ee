//go:build realtools

package tests

import (
	"fmt"
	"regexp"
	"strings"
	"syscall"
	"time"
)

// A host is a real coding agent, as scripts/test-hosts.sh installs it.
type host struct {
	name      string
	sandboxed bool
	// configure points it at the mock model. It sets up nothing of evt's.
	configure func(*agent)
	// terminal and headless are the arguments that start a conversation.
	terminal, headless []string
	// resume takes up the last one, with no prompt.
	resume []string
	// delegate starts a subagent with secondPrompt.
	delegate call
	// greet, if set, is what a person has to type first.
	greet   func(*agent)
	execute func(command string) call
	// leaveRunning is how a command outlasts the turn in a sandbox.
	leaveRunning func(command string) call
	// trust, if set, is what the user has to do after evt setup.
	trust func(*agent)
	// monitor is its own tool for long commands.
	monitor *monitor
}

type monitor struct {
	// pipes, if set, are arguments with which the host needs no terminal to stay and wake the model.
	pipes []string
	// prelude loads the tools.
	prelude []step
	watch   func(command string) call
	// id finds what stop takes in the answer to watch.
	id   string
	stop func(id string) call
	// idle, if set, is what a model does when the monitor never wakes it.
	idle step
	// ownWakeUps is how often the host wakes the model just to say that a command has ended.
	ownWakeUps int
}

// toolCall returns calls of a tool that takes a command and these other arguments.
func toolCall(tool, others string) func(string) call {
	return func(command string) call { return call{tool, `{"command":` + jsonText(command) + others + `}`} }
}

func monitorCall(tool string) func(string) call {
	return toolCall(tool, `,"description":"wait","timeout_ms":300000`)
}

func stopCall(tool string) func(string) call {
	return func(id string) call { return call{tool, `{"task_id":"` + id + `"}`} }
}

func inSandbox(h host) host {
	h.sandboxed = true
	return h
}

var hosts = map[string]host{
	"claude": claude, "claude-sandbox": inSandbox(claude), "codex": codex, "codex-sandbox": inSandbox(codex),
	"gemini": gemini, "qwen": qwen, "opencode": opencode, "pi": pi, "copilot": copilot, "grok": grok, "letta": letta,
}

var claude = host{
	name: "claude",
	configure: func(s *agent) {
		s.write("home/.claude/settings.json", fmt.Sprintf(`{"permissions":{"allow":["Bash","Monitor"],"defaultMode":"default"},
"sandbox":{"enabled":%t,"failIfUnavailable":true}}`, s.sandboxed))
		s.write("home/.claude.json", fmt.Sprintf(`{"hasCompletedOnboarding":true,"theme":"dark","customApiKeyResponses":{"approved":[%q]},
"projects":{%q:{"hasTrustDialogAccepted":true}}}`, madeUpKey[len(madeUpKey)-20:], s.path("work")))
		s.variables = append(s.variables, "ANTHROPIC_BASE_URL="+s.url, "ANTHROPIC_API_KEY="+madeUpKey, "CLAUDE_CODE_TMPDIR="+s.dir,
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1", "DISABLE_AUTOUPDATER=1")
	},
	terminal:     []string{"Go."},
	headless:     []string{"-p", "Go."},
	resume:       []string{"--continue"},
	delegate:     call{"Agent", `{"description":"work","subagent_type":"general-purpose","prompt":"` + secondPrompt + `"}`},
	execute:      toolCall("Bash", ""),
	leaveRunning: toolCall("Bash", `,"run_in_background":true`),
	monitor: &monitor{
		pipes:   []string{"-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"},
		prelude: []step{say(call{"ToolSearch", `{"query":"select:Monitor,TaskStop"}`})},
		watch:   monitorCall("Monitor"),
		id:      `Monitor started \(task (\w+)`,
		stop:    stopCall("TaskStop"),
	},
}

var codexSession = regexp.MustCompile(`Process (?:running with session ID (\d+)|exited)`)

// codexScript calls a tool as Codex's default model does, from a script.
func codexScript(tool, arguments string) call {
	return call{"exec", `// @exec: {"yield_time_ms": 310000}
const result = await tools.` + tool + `(` + arguments + `);
text("Process " + (result.session_id ? "running with session ID " + result.session_id : "exited"));
text(result.output);`}
}

func codexCall(yield int) func(string) call {
	return func(command string) call {
		return codexScript("exec_command", fmt.Sprintf(`{"cmd":%s,"login":false,"yield_time_ms":%d}`, jsonText(command), yield))
	}
}

func trustInCodex(s *agent) {
	s.onScreen()
	// It tells the terminal what it is asking about.
	s.awaitScreen("id=startup/hooks")
	s.until("Codex to trust the hooks", func() bool {
		// It drops keys that come just after its question.
		s.put(s.keyboard, "2\r")
		time.Sleep(time.Second)
		return strings.Count(s.read("home/.codex/config.toml"), "trusted_hash") == strings.Count(s.read("home/.codex/hooks.json"), "hook codex")
	})
	s.process.signal(syscall.SIGTERM).wait()
}

var codex = host{
	name: "codex",
	configure: func(s *agent) {
		mode := "danger-full-access"
		if s.sandboxed {
			mode = "workspace-write"
		}
		s.write("home/.codex/config.toml", fmt.Sprintf(`model_provider = "mock"
approval_policy = "never"
sandbox_mode = %q
check_for_update_on_startup = false
analytics.enabled = false
model_providers.mock = { name = "mock", base_url = "%s/v1", env_key = "MOCK_KEY", wire_api = "responses" }
[projects.%q]
trust_level = "trusted"
`, mode, s.url, s.path("work")))
		s.variables = append(s.variables, "MOCK_KEY="+madeUpKey)
	},
	terminal:     []string{"Go."},
	headless:     []string{"exec", "--skip-git-repo-check", "Go."},
	resume:       []string{"resume", "--last"},
	delegate:     call{"collaboration.spawn_agent", `{"task_name":"work","fork_turns":"none","message":"` + secondPrompt + `"}`},
	execute:      codexCall(30000),
	leaveRunning: codexCall(1000),
	trust:        trustInCodex,
	monitor: &monitor{
		watch: codexCall(1000),
		id:    `session ID (\d+)`,
		stop:  func(id string) call { return codexScript("write_stdin", `{"session_id":`+id+`,"chars":"\u0003"}`) },
		idle: func(request string) call {
			found := codexSession.FindAllStringSubmatch(request, -1)
			if len(found) == 0 || found[len(found)-1][1] == "" {
				return call{}
			}
			return codexScript("write_stdin", `{"session_id":`+found[len(found)-1][1]+`,"chars":"","yield_time_ms":300000}`)
		},
	},
}

var gemini = host{
	name: "gemini",
	configure: func(s *agent) {
		s.write("home/.gemini/settings.json", `{"security":{"auth":{"selectedType":"gemini-api-key"}},"privacy":{"usageStatisticsEnabled":false},
"general":{"enableAutoUpdate":false,"enableAutoUpdateNotification":false},"tools":{"shell":{"enableInteractiveShell":false}}}`)
		s.write("home/.gemini/trustedFolders.json", fmt.Sprintf(`{%q:"TRUST_FOLDER"}`, s.path("work")))
		s.variables = append(s.variables, "GEMINI_API_KEY="+madeUpKey, "GOOGLE_GEMINI_BASE_URL="+s.url)
	},
	terminal: []string{"--approval-mode", "yolo", "-m", "gemini-2.5-flash", "-i", "Go."},
	headless: []string{"--approval-mode", "yolo", "-m", "gemini-2.5-flash", "-p", "Go."},
	execute:  toolCall("run_shell_command", ""),
}

func qwenCall(tool, arguments string) call {
	return call{"tool_call", `{"name":"` + tool + `","arguments":` + arguments + `}`}
}

var qwen = host{
	name: "qwen",
	configure: func(s *agent) {
		s.write("home/.qwen/settings.json", `{"security":{"auth":{"selectedType":"openai"}},"privacy":{"usageStatisticsEnabled":false},
"general":{"enableAutoUpdate":false},"memory":{"enableManagedAutoMemory":false}}`)
		s.variables = append(s.variables, "OPENAI_BASE_URL="+s.url+"/v1", "OPENAI_API_KEY="+madeUpKey, "OPENAI_MODEL=mock")
	},
	terminal: []string{"--approval-mode", "yolo", "--prompt-interactive", "Go."},
	headless: []string{"--approval-mode", "yolo", "-p", "Go."},
	execute:  toolCall("run_shell_command", `,"is_background":false`),
	monitor: &monitor{
		pipes:   []string{"--approval-mode", "yolo", "--input-format", "stream-json", "--output-format", "stream-json"},
		prelude: []step{say(call{"tool_search", `{"query":"select:monitor,task_stop"}`})},
		watch:   func(command string) call { return qwenCall("monitor", `{"command":`+jsonText(command)+`}`) },
		id:      `id: (mon_\w+)`,
		stop:    func(id string) call { return qwenCall("task_stop", `{"task_id":"`+id+`"}`) },
	},
}

var opencode = host{
	name: "opencode",
	configure: func(s *agent) {
		s.write("home/.config/opencode/opencode.json", fmt.Sprintf(`{"autoupdate":false,"model":"mock/mock","provider":{"mock":{
"npm":"@ai-sdk/openai-compatible","options":{"baseURL":"%s/v1","apiKey":%q},"models":{"mock":{}}}}}`, s.url, madeUpKey))
		s.variables = append(s.variables, "OPENCODE_DISABLE_MODELS_FETCH=1", "npm_config_offline=true")
		// Before it loads any plugin it installs its own package, which with no network takes a minute to fail.
		s.write("home/.config/opencode/node_modules/.keep", "")
		s.write("home/.config/opencode/package-lock.json", `{"packages":{"":{"dependencies":{"@opencode-ai/plugin":"*"}}}}`)
	},
	terminal: []string{"--prompt", "Go."},
	headless: []string{"run", "Go."},
	delegate: call{"task", `{"description":"work","subagent_type":"general","prompt":"` + secondPrompt + `"}`},
	execute:  toolCall("bash", `,"description":"run"`),
}

var pi = host{
	name: "pi",
	configure: func(s *agent) {
		s.write("home/.pi/agent/models.json", fmt.Sprintf(`{"providers":{"mock":{
"baseUrl":"%s/v1","api":"openai-completions","apiKey":%q,"models":[{"id":"mock"}]}}}`, s.url, madeUpKey))
		s.variables = append(s.variables, "PI_OFFLINE=1")
	},
	terminal: []string{"--provider", "mock", "--model", "mock", "Go."},
	headless: []string{"--provider", "mock", "--model", "mock", "-p", "Go."},
	execute:  toolCall("bash", ""),
}

var copilot = host{
	name: "copilot",
	configure: func(s *agent) {
		s.write("home/.copilot/config.json", fmt.Sprintf(`{"trustedFolders":[%q]}`, s.path("work")))
		s.variables = append(s.variables, "COPILOT_OFFLINE=true", "COPILOT_PROVIDER_BASE_URL="+s.url+"/v1",
			"COPILOT_PROVIDER_API_KEY="+madeUpKey, "COPILOT_MODEL=mock")
	},
	terminal: []string{"--allow-all-tools", "-i", "Go."},
	headless: []string{"--allow-all-tools", "-p", "Go."},
	execute:  toolCall("bash", `,"description":"run"`),
}

var grok = host{
	name: "grok",
	configure: func(s *agent) {
		s.write("home/.grok/config.toml", fmt.Sprintf(`cli.auto_update = false
features = { telemetry = false, remote_fetch = false }
model.mock = { model = "mock", base_url = "%s/v1", api_key = %q, api_backend = "chat_completions" }
`, s.url, madeUpKey))
	},
	terminal: []string{"--always-approve", "--model", "mock", "Go."},
	headless: []string{"--always-approve", "--model", "mock", "-p", "Go."},
	execute:  toolCall("run_terminal_command", `,"description":"run"`),
	monitor: &monitor{
		watch:      monitorCall("monitor"),
		id:         `task ([0-9a-f-]{36})`,
		stop:       stopCall("kill_command_or_subagent"),
		ownWakeUps: 1,
	},
}

var letta = host{
	name: "letta",
	configure: func(s *agent) {
		s.variables = append(s.variables, "LETTA_CODE_TELEM=0", "DISABLE_AUTOUPDATER=1")
		s.succeed(s.programPath(), "--backend", "local", "connect", "openai-compatible", "--base-url", s.url+"/v1", "--api-key", madeUpKey)
	},
	terminal: []string{"--backend", "local", "--new-agent", "-m", "openai-compatible/mock", "--toolset", "default", "--yolo", "--reflection-trigger", "off"},
	greet: func(s *agent) {
		s.awaitScreen("›")
		s.typePrompt()
	},
	monitor: &monitor{watch: monitorCall("Monitor"), id: `(monitor_\w+)`, stop: stopCall("TaskStop")},
}
