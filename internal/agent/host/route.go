package host

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"os"
	"slices"
	"time"
)

// A Session is one conversation, as its hook sees it.
type Session struct {
	ID      string
	Process Process
	// Headless is what a Script says when its host will exit unless the hook holds it.
	Headless bool
}

// A Route is how a verdict gets from the end of a turn to the model.
type Route struct {
	Answer Answer
	// Waiting says where the hook waits for a verdict that has yet to come.
	Waiting Waiting
	// A Detached waiter wakes the model through one of these. Command takes the text as one more argument.
	Command []string
	Inbox   *Inbox
	// Doubt, if set, says how long the host may yet take to tell that the user has left the conversation since then.
	Doubt func(since time.Time) time.Duration
}

// An Inbox is a Unix socket, which the host closes when it has read a message.
type Inbox struct {
	Socket string
	Encode func(text string) []byte
}

// An Answer is the form in which the hook itself hands text to the host.
type Answer uint8

const (
	// Decision is {"decision":"block","reason":TEXT} on standard output.
	Decision Answer = iota
	// ExitCode is the text on standard error, and exit 2.
	ExitCode
	// Confirmed is a Decision for a Script, which closes the hook's input once the host has taken the text.
	Confirmed
)

// Waiting is where a hook waits.
type Waiting uint8

const (
	// Blocking holds the turn, or keeps a headless host from exiting.
	Blocking Waiting = iota
	// Background is in the hook, while the host goes on.
	Background
	// Detached is in a process that the hook leaves behind.
	Detached
	// Nowhere is for a host that can be neither held nor woken.
	Nowhere
)

func blockingRoute(Session) Route { return Route{} }

func claudeRoute(Session) Route {
	if os.Getenv("CLAUDE_CODE_SESSION_ATTENDED") == "0" {
		// claude -p does not exit while the hook runs.
		return Route{Answer: ExitCode, Waiting: Blocking}
	}
	return Route{Answer: ExitCode, Waiting: Background}
}

func qwenRoute(s Session) Route {
	socket := os.Getenv("QWEN_CODE_MESSAGING_SOCKET")
	if socket == "" {
		// qwen -p has no inbox, and crashes if a hook holds it for a minute.
		return Route{Waiting: Nowhere}
	}
	encode := func(text string) []byte { return qwenFrames(s.ID, text) }
	return Route{Waiting: Detached, Inbox: &Inbox{Socket: socket, Encode: encode}}
}

// A qwenFrame is a line of Qwen Code's cross-session protocol.
type qwenFrame struct {
	Version  int          `json:"msgV"`
	Type     string       `json:"type"`
	Token    string       `json:"token,omitempty"`
	ID       string       `json:"msgId,omitempty"`
	Session  string       `json:"toSessionId,omitempty"`
	Priority string       `json:"priority,omitempty"`
	Message  *qwenMessage `json:"message,omitempty"`
}

type qwenMessage struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

func qwenFrames(session, text string) []byte {
	auth := qwenFrame{Version: 1, Type: "auth", Token: os.Getenv("QWEN_CODE_MESSAGING_TOKEN")}
	user := qwenFrame{Version: 1, Type: "user", ID: rand.Text(), Session: session, Priority: "next", Message: &qwenMessage{"user", text}}
	var frames bytes.Buffer
	encoder := json.NewEncoder(&frames)
	// A frame holds nothing that cannot be marshalled.
	_ = encoder.Encode(auth)
	_ = encoder.Encode(user)
	return frames.Bytes()
}

func opencodeRoute(s Session) Route {
	// opencode run exits when the turn ends, whatever a plugin does.
	if slices.Contains(s.Process.Args, "run") {
		return Route{Answer: Confirmed, Waiting: Nowhere}
	}
	return Route{Answer: Confirmed, Waiting: Background}
}

func piRoute(s Session) Route {
	if s.Headless {
		return Route{Answer: Confirmed, Waiting: Blocking}
	}
	return Route{Answer: Confirmed, Waiting: Background}
}
