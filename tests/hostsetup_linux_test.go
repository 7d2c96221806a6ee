//go:build realtools

package tests

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/creack/pty"
)

const (
	madeUpKey = "made-up-key-for-the-mock-model"
	nobody    = 65534
)

// A host is a real coding agent, as scripts/test-hosts.sh installs it.
type host struct {
	program   string
	sandboxed bool
	// ownWakeUps is how often the host wakes the model just to say that a command has ended.
	ownWakeUps int
	// begin starts a conversation with the model.
	begin func(*agent)
	// prelude loads the tools.
	prelude []step
	watch   func(command string) call
	// id finds what stop takes in the answer to watch.
	id   string
	stop func(id string) call
	// idle, if set, is what a model does on a host that never wakes it.
	idle step
}

func monitorCall(tool string) func(string) call {
	return func(command string) call {
		return call{tool, `{"command":` + jsonText(command) + `,"description":"wait","timeout_ms":300000}`}
	}
}

func stopCall(tool string) func(string) call {
	return func(id string) call { return call{tool, `{"task_id":"` + id + `"}`} }
}

func inSandbox(h host) host { h.sandboxed = true; return h }

var hosts = map[string]host{
	"claude": claude, "claude-sandbox": inSandbox(claude), "codex": codex, "codex-sandbox": inSandbox(codex), "qwen": qwen, "grok": grok, "letta": letta,
}

var claude = host{
	program: "claude",
	begin: func(s *agent) {
		s.configureClaude()
		s.onPipes("-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
	},
	prelude: []step{say(call{"ToolSearch", `{"query":"select:Monitor,TaskStop"}`})},
	watch:   monitorCall("Monitor"), id: `Monitor started \(task (\w+)`, stop: stopCall("TaskStop"),
}

func (s *agent) configureClaude() {
	s.write("home/.claude/settings.json", fmt.Sprintf(`{"permissions":{"allow":["Bash","Monitor"],"defaultMode":"default"},"sandbox":{"enabled":%t,"failIfUnavailable":true}}`, s.sandboxed))
	s.write("home/.claude.json", fmt.Sprintf(`{"hasCompletedOnboarding":true,"theme":"dark","customApiKeyResponses":{"approved":[%q]},"projects":{%q:{"hasTrustDialogAccepted":true}}}`,
		madeUpKey[len(madeUpKey)-20:], s.path("work")))
	s.variables = append(s.variables, "ANTHROPIC_BASE_URL="+s.url, "ANTHROPIC_API_KEY="+madeUpKey, "CLAUDE_CODE_TMPDIR="+s.dir,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1", "DISABLE_AUTOUPDATER=1")
}

var codexSession = regexp.MustCompile(`Process (?:running with session ID (\d+)|exited)`)

var codex = host{
	program: "codex",
	begin: func(s *agent) {
		mode := map[bool]string{true: "workspace-write", false: "danger-full-access"}[s.sandboxed]
		s.write("home/.codex/config.toml", fmt.Sprintf(`model = "mock"
model_provider = "mock"
approval_policy = "never"
sandbox_mode = %q
check_for_update_on_startup = false
analytics.enabled = false
model_providers.mock = { name = "mock", base_url = "%s/v1", env_key = "MOCK_KEY", wire_api = "responses" }
`, mode, s.url))
		s.variables = append(s.variables, "MOCK_KEY="+madeUpKey)
		cmd := s.hostCommand("exec", "--skip-git-repo-check", "Go.")
		cmd.Stdin = strings.NewReader("")
		s.process = s.launch(cmd)
	},
	watch: func(command string) call {
		return call{"exec_command", `{"cmd":` + jsonText(command) + `,"login":false,"yield_time_ms":1000}`}
	},
	id:   `session ID (\d+)`,
	stop: func(id string) call { return call{"write_stdin", `{"session_id":` + id + `,"chars":"\u0003"}`} },
	idle: func(request string) call {
		found := codexSession.FindAllStringSubmatch(request, -1)
		if len(found) == 0 || found[len(found)-1][1] == "" {
			return call{}
		}
		return call{"write_stdin", `{"session_id":` + found[len(found)-1][1] + `,"chars":"","yield_time_ms":300000}`}
	},
}

func (s *agent) configureQwen() {
	s.write("home/.qwen/settings.json", `{"security":{"auth":{"selectedType":"openai"}},"privacy":{"usageStatisticsEnabled":false},`+
		`"general":{"enableAutoUpdate":false},"memory":{"enableManagedAutoMemory":false}}`)
	s.variables = append(s.variables, "OPENAI_BASE_URL="+s.url+"/v1", "OPENAI_API_KEY="+madeUpKey, "OPENAI_MODEL=mock")
}

func qwenCall(tool, arguments string) call {
	return call{"tool_call", `{"name":"` + tool + `","arguments":` + arguments + `}`}
}

var qwen = host{
	program: "qwen",
	begin: func(s *agent) {
		s.configureQwen()
		s.onPipes("--approval-mode", "yolo", "--input-format", "stream-json", "--output-format", "stream-json")
	},
	prelude: []step{say(call{"tool_search", `{"query":"select:monitor,task_stop"}`})},
	watch:   func(command string) call { return qwenCall("monitor", `{"command":`+jsonText(command)+`}`) },
	id:      `id: (mon_\w+)`,
	stop:    func(id string) call { return qwenCall("task_stop", `{"task_id":"`+id+`"}`) },
}

var grok = host{
	program: "grok", ownWakeUps: 1,
	begin: func(s *agent) {
		s.write("home/.grok/config.toml", fmt.Sprintf(`cli.auto_update = false
features = { telemetry = false, remote_fetch = false }
model.mock = { model = "mock", base_url = "%s/v1", api_key = %q, api_backend = "chat_completions" }
`, s.url, madeUpKey))
		s.onScreen("--always-approve", "--model", "mock", "Go.")
	},
	watch: monitorCall("monitor"), id: `task ([0-9a-f-]{36})`, stop: stopCall("kill_command_or_subagent"),
}

var letta = host{
	program: "letta",
	begin: func(s *agent) {
		s.variables = append(s.variables, "LETTA_CODE_TELEM=0", "DISABLE_AUTOUPDATER=1")
		connect := s.launch(s.hostCommand("--backend", "local", "connect", "openai-compatible", "--base-url", s.url+"/v1", "--api-key", madeUpKey)).wait()
		if connect.exit != 0 {
			s.Fatal(connect.stdout, connect.stderr)
		}
		keyboard := s.onScreen("--backend", "local", "--new-agent", "-m", "openai-compatible/mock", "--toolset", "default", "--yolo", "--reflection-trigger", "off")
		s.process.awaitScreen("›")
		s.put(keyboard, "Proceed.")
		s.process.awaitScreen("Proceed.")
		s.put(keyboard, "\r")
	},
	watch: monitorCall("Monitor"), id: `(monitor_\w+)`, stop: stopCall("TaskStop"),
}

// An agent is one host with one model, alone in their network. Its project is the folder work.
type agent struct {
	*box
	host
	model     *model
	url       string
	variables []string
	process   *running
}

func newAgent(b *box, h host) *agent {
	b.Helper()
	// Only the suite's own copy will do, never one on the PATH.
	installed := os.Getenv("EVT_HOSTS")
	if installed == "" {
		b.Fatal("EVT_HOSTS is not set; scripts/test-hosts.sh runs this")
	}
	h.program = filepath.Join(installed, h.program, "node_modules/.bin", h.program)
	b.goOffline()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	b.must(err)
	s := &agent{box: b, host: h, model: &model{idle: h.idle}, url: "http://" + listener.Addr().String()}
	if h.idle == nil {
		s.model.idle = say(call{})
	}
	server := &http.Server{Handler: s.model, ReadHeaderTimeout: patience}
	go server.Serve(listener) //nolint:errcheck // It ends when closed.
	b.Cleanup(func() {
		if _ = server.Close(); b.Failed() && s.process != nil {
			b.Logf("the model got: …%s\nthe host printed: …%s", lastBytes(s.conversation()), lastBytes(s.process.stdout.String()+s.process.stderr.String()))
		}
	})
	b.write("home/.profile", "")
	b.write("work/.git/HEAD", "ref: refs/heads/main\n")
	s.variables = []string{"HOME=" + b.path("home"), "TMPDIR=" + b.dir, "SHELL=/bin/bash", "TERM=xterm-256color", "LANG=C.UTF-8",
		"PATH=" + filepath.Dir(evt) + ":" + installed + "/node/bin:/usr/bin:/bin"}
	return s
}

func lastBytes(text string) string { return text[max(0, len(text)-3000):] }

// hostCommand runs the host as an ordinary user, with nothing of this machine's environment.
func (s *agent) hostCommand(args ...string) *exec.Cmd {
	s.must(s.command("chown", "-R", fmt.Sprintf("%d:%[1]d", nobody), s.dir).Run())
	cmd := s.command(s.host.program, args...)
	cmd.Dir, cmd.Env = s.path("work"), s.variables
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	return cmd
}

// onPipes keeps the input open, so that the host stays to wake the model.
func (s *agent) onPipes(args ...string) {
	s.process = s.launch(s.hostCommand(args...))
	s.process.send(`{"type":"user","message":{"role":"user","content":"Go."}}` + "\n")
}

func (s *agent) onScreen(args ...string) (keyboard io.Writer) {
	s.process, keyboard = s.launchOnTerminal(s.hostCommand(args...), pty.Winsize{Rows: 40, Cols: 120})
	return keyboard
}
