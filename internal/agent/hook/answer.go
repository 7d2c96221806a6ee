package hook

import (
	"encoding/json"
	"fmt"
	"io"
	"os"

	"evt/internal/agent/host"
)

// An answer is what a hook prints to change the host's next step.
type answer struct {
	Event string `json:"hookEventName,omitempty"`
	// Context goes to the model with the request that is about to be made.
	Context string `json:"additionalContext,omitempty"`
	// Input and Output replace a tool's.
	Input  object `json:"updatedInput,omitempty"`
	Output object `json:"updatedToolOutput,omitempty"`
	// Decision is "deny", or empty.
	Decision string `json:"permissionDecision,omitempty"`
	Reason   string `json:"permissionDecisionReason,omitempty"`
}

// An object is JSON of the host's, of which evt changes one member.
type object map[string]json.RawMessage

func withMember(old json.RawMessage, name, text string) (changed object, err error) {
	if err := json.Unmarshal(old, &changed); err != nil {
		return nil, err
	}
	changed[name], err = json.Marshal(text)
	return changed, err
}

func (h *hook) answer(a answer) error {
	a.Event = h.input.EventName
	if a.Event == "" {
		// A host that names no events takes the text at the top.
		return printJSON(a)
	}
	return printJSON(map[string]answer{"hookSpecificOutput": a})
}

func (h *hook) addContext(text string) error {
	if text == "" {
		return nil
	}
	return h.answer(answer{Context: text})
}

func printJSON[T any](answer T) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(answer)
}

// wake starts a turn with text, and returns once the host has it.
func (h *hook) wake(text string) error {
	text = wrap(text)
	if h.detached {
		return send(h.route, text)
	}
	h.answered = true
	if h.route.Answer == host.ExitCode {
		_, err := fmt.Fprintln(os.Stderr, text)
		return err
	}
	err := printJSON(map[string]string{"decision": "block", "reason": text})
	if err != nil || h.route.Answer != host.Confirmed {
		return err
	}
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}
