package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// hook times the end of a turn with nothing to wait for, in turns with evt --version.
func hook() {
	header("A hook with nothing to wait for", "evt hook", "evt --version", "Ratio")
	compareHook("no records")
	shell(`for i in $(seq 200); do env -i PATH="$PATH" EVT_DIR="$EVT_DIR" GROK_SESSION_ID=bench evt run --name "job$i" -- true; done`)
	compareHook("200 ended jobs of its conversation")
}

func compareHook(what string) {
	const runs = 301
	var hooks, versions []time.Duration
	for range runs {
		hooks = append(hooks, timeWithEvent("hook", "grok"))
		versions = append(versions, timeWithEvent("--version"))
	}
	slices.Sort(hooks)
	slices.Sort(versions)
	hook := hooks[runs/2].Round(10 * time.Microsecond)
	version := versions[runs/2].Round(10 * time.Microsecond)
	row(what, hook.String(), version.String(), fmt.Sprintf("%.2f", float64(hook)/float64(version)))
}

func timeWithEvent(args ...string) time.Duration {
	cmd := exec.Command("evt", args...)
	cmd.Env = []string{"EVT_DIR=" + os.Getenv("EVT_DIR")}
	cmd.Stdin = strings.NewReader(`{"hook_event_name":"Stop","session_id":"bench"}`)
	began := time.Now()
	check(cmd.Run())
	return time.Since(began)
}
