package hook

import (
	"encoding/json"
	"strings"

	"evt/internal/agent/host"
	"evt/internal/record"
)

const (
	promise        = "you can end your turn: its verdict will wake you"
	subagentAdvice = "nothing wakes a subagent, so give this name to evt wait before you return"
)

// Advice returns how the model gets the verdict of a job that it has just started, or "" if that is by evt wait.
func Advice() string {
	switch {
	case host.InSubagent():
		return subagentAdvice
	case IsActive():
		return promise
	}
	return ""
}

// OpenCallAdvice is for the watch that keeps a job alive in a sandbox, and which the model would otherwise poll.
// It is "" elsewhere, and where the host itself tells the model that it will be woken.
func OpenCallAdvice(j *record.Job) string {
	if !j.Named || !j.Sandboxed || j.Endless || host.WakesAtExit() || Advice() != promise {
		return ""
	}
	return j.Name + " has started; if this call is left open, " + promise
}

// correctPromise is for a subagent whose commands cannot tell it from its parent.
func (h *hook) correctPromise() error {
	var result struct{ Stdout string }
	// Only a shell's result has this shape.
	_ = json.Unmarshal(h.input.ToolResponse, &result)
	if h.OnlyWait || !strings.Contains(result.Stdout, promise) || len(h.Grammar.Calls(h.input.command())) == 0 {
		return nil
	}
	changed, err := withMember(h.input.ToolResponse, "stdout", strings.ReplaceAll(result.Stdout, promise, subagentAdvice))
	if err != nil {
		return err
	}
	return h.answer(answer{Output: changed})
}
