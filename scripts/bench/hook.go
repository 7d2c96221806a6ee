package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// hookEvents are those of each host whose hook has more than a start and an end of a turn, with what they bring.
var hookEvents = []struct{ args, event, members string }{
	{"claude", "SessionStart", `"source":"startup"`},
	{"claude --wait", "SessionStart", `"source":"resume"`},
	{"claude", "UserPromptSubmit", typed},
	{"claude --wait", "UserPromptSubmit", typed},
	{"claude", "PreToolUse", toolInput},
	{"claude", "PostToolUse", toolInput + `,"tool_response":{"stdout":"ok"}`},
	{"claude --wait", "PostToolUse", toolInput + `,"tool_response":{"stdout":"ok"}`},
	{"claude --wait", "PostToolUseFailure", toolInput + `,"error":"Exit code 1"`},
	{"claude", "Stop", `"stop_hook_active":false`},
	{"claude", "SessionEnd", `"reason":"other"`},
	{"codex", "SessionStart", `"source":"startup"`},
	{"codex", "UserPromptSubmit", typed},
	{"codex", "PreToolUse", toolInput},
	{"codex", "PostToolUse", toolInput + `,"tool_response":"ok"`},
	{"codex", "Interrupt", `"turn_id":"1"`},
	{"codex", "Stop", `"stop_hook_active":false`},
	{"gemini", "BeforeAgent", typed},
	{"gemini", "AfterTool", toolInput + `,"tool_response":{"llmContent":"Output: ok"}`},
	{"gemini", "AfterAgent", typed},
}

const (
	typed     = `"prompt":"Fix the tests."`
	toolInput = `"tool_input":{"command":"cd src && go test ./... 2>&1 | tail -n 20"}`
)

// hook times each event with nothing to do, in turns with evt --version.
func hook() {
	header("A hook with nothing to do, after 200 jobs", "evt hook", "evt --version", "Ratio")
	shell(`for i in $(seq 200); do env -i PATH="$PATH" EVT_DIR="$EVT_DIR" CLAUDE_CODE_SESSION_ID=bench evt run --name "job$i" -- true; done`)
	// The end of a turn forgets them.
	timeWithInput(`{"hook_event_name":"Stop","session_id":"bench"}`, "hook", "claude")
	for _, e := range hookEvents {
		input := fmt.Sprintf(`{"hook_event_name":%q,"session_id":"bench",%s}`, e.event, e.members)
		compareHook(e.args+", "+e.event, input, strings.Fields("hook "+e.args))
	}
}

func compareHook(what, input string, args []string) {
	const runs = 201
	var hooks, versions []time.Duration
	for range runs {
		hooks = append(hooks, timeWithInput(input, args...))
		versions = append(versions, timeWithInput(input, "--version"))
	}
	slices.Sort(hooks)
	slices.Sort(versions)
	hook := hooks[runs/2].Round(10 * time.Microsecond)
	version := versions[runs/2].Round(10 * time.Microsecond)
	row(what, hook.String(), version.String(), fmt.Sprintf("%.2f", float64(hook)/float64(version)))
}

func timeWithInput(input string, args ...string) time.Duration {
	cmd := exec.Command("evt", args...)
	cmd.Env = []string{"EVT_DIR=" + os.Getenv("EVT_DIR")}
	cmd.Stdin = strings.NewReader(input)
	began := time.Now()
	check(cmd.Run())
	return time.Since(began)
}
