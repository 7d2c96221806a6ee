package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// An event is what a host runs its hook for.
type event uint8

const (
	otherEvent event = iota
	sessionStart
	prompt
	toolUse
	toolResult
	interrupt
	turnEnd
	sessionEnd
)

// input is what a host writes to its hook. Hosts share one shape, but for a few spellings.
type input struct {
	EventName      string `json:"hook_event_name,omitempty"`
	SessionID      string `json:"session_id,omitempty"`
	OtherSessionID string `json:"sessionId,omitempty"`
	Cwd            string `json:"cwd,omitempty"`
	// Source says why a session starts, and StopReason or Reason why a turn ends.
	Source     string `json:"source,omitempty"`
	StopReason string `json:"stopReason,omitempty"`
	Reason     string `json:"reason,omitempty"`
	Prompt     string `json:"prompt,omitempty"`
	Response   string `json:"prompt_response,omitempty"`
	Transcript string `json:"transcript_path,omitempty"`
	// AgentID is set for the tools of a subagent. The session is then its parent's.
	AgentID string `json:"agent_id,omitempty"`
	// ToolInput and ToolResponse have whatever shape the tool gives them.
	ToolInput    json.RawMessage `json:"tool_input,omitempty"`
	ToolResponse json.RawMessage `json:"tool_response,omitempty"`
	// Headless comes from evt's own scripts.
	Headless bool `json:"headless,omitempty"`
}

// readInput reads one object, and does not wait for the end of the input.
func readInput(from io.Reader) (in input, err error) {
	if err := json.NewDecoder(from).Decode(&in); err != nil {
		return in, fmt.Errorf("its input is not the JSON object that a host sends: %w", err)
	}
	in.SessionID = cmp.Or(in.SessionID, in.OtherSessionID)
	if in.SessionID == "" {
		return in, errors.New("its input has no session_id")
	}
	return in, nil
}

// command returns the line that a shell tool is given, or "" for any other tool.
func (in input) command() string {
	var tool struct{ Command string }
	_ = json.Unmarshal(in.ToolInput, &tool)
	return tool.Command
}

func (in input) event() event {
	switch in.EventName {
	case "SessionStart":
		return sessionStart
	case "UserPromptSubmit", "BeforeAgent":
		return prompt
	case "PreToolUse":
		return toolUse
	case "PostToolUse", "PostToolUseFailure", "AfterTool":
		return toolResult
	case "Interrupt":
		return interrupt
	case "Stop", "AfterAgent", "agentStop":
		if in.Reason != "" && in.Reason != "end_turn" {
			// The host is closing, and will not heed an answer.
			return sessionEnd
		}
		return turnEnd
	case "SessionEnd":
		return sessionEnd
	}
	// Not every host names the event.
	switch {
	case in.EventName != "" && in.EventName != "sessionStart":
		return otherEvent
	case in.StopReason != "":
		return turnEnd
	case in.Source != "":
		return sessionStart
	}
	return otherEvent
}
