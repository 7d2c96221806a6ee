// Package hook is what a host runs at the end of a turn: it waits for the
// conversation's jobs, and hands their verdicts to the model.
//
// It only reads records and advances their positions. It never runs a recorded command.
package hook

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"evt/internal/agent/host"
	"evt/internal/record"
	"evt/internal/sys/proc"
)

// wakeExit is the exit code of a host.ExitCode answer. Nothing else may exit with it, or the model would be woken for ever.
const wakeExit = 2

// A hook is one run of evt hook.
type hook struct {
	host         host.Host
	input        input
	session      host.Session
	route        host.Route
	conversation record.Conversation
	// folder is the conversation's.
	folder      string
	hostProcess proc.Identity
	// parent is the pid that started this process, and token what it has written to the waiterFile.
	parent int
	token  string
	// detached says that this is the waiter that a hook has left behind.
	detached bool
	// answered says that it has handed the host a wake-up.
	answered bool
}

// Run handles the event on standard input, and returns the exit code. After an error the turn must be let end.
func Run(h host.Host) (exit int, err error) {
	if os.Getenv(detachedVariable) != "" {
		return 0, runDetached(h)
	}
	in, err := readInput(os.Stdin)
	if err != nil {
		return 0, err
	}
	session := host.Session{ID: in.SessionID, Process: host.Caller(), Headless: in.Headless}
	run := &hook{
		host:         h,
		input:        in,
		session:      session,
		route:        h.Hook.Route(session),
		conversation: record.Conversation(h.ConversationOf(session)),
		hostProcess:  proc.Identify(session.Process.Pid),
		parent:       os.Getppid(),
	}
	run.conversation.Enter()
	err = run.handle()
	switch {
	case !run.answered:
		return 0, err
	case run.route.Answer == host.ExitCode:
		// Standard error has gone to the model.
		return wakeExit, nil
	case err != nil:
		// Any other exit code than 0 would make the host drop the answer.
		fmt.Fprintln(os.Stderr, "evt hook:", err)
	}
	return 0, nil
}

func (h *hook) handle() (err error) {
	event := h.input.event()
	if event == otherEvent {
		return nil
	}
	h.folder, err = h.conversation.MakeFolder()
	if err != nil {
		return err
	}
	if event == sessionEnd {
		h.withdraw()
		return nil
	}
	if h.route.Waiting != host.Nowhere {
		// Without this, STARTED only promises less.
		_ = h.announce()
	}
	switch event {
	case sessionStart:
		return h.addContext(h.listJobs())
	case prompt:
		return h.addContext(h.noticedVerdict())
	case toolResult:
		return h.confirmDelivery()
	}
	return errors.Join(h.waiterError(), h.endTurn())
}

// project returns the one that the model works in.
func (h *hook) project() record.Project {
	// Hosts mostly start the hook there. With no project, jobs go by their ids.
	_ = os.Chdir(h.input.Cwd)
	project, _ := record.Here()
	return project
}

// addContext gives the model text along with the request that is about to be made.
func (h *hook) addContext(text string) error {
	if text == "" {
		return nil
	}
	type addition struct {
		Event string `json:"hookEventName,omitempty"`
		Text  string `json:"additionalContext"`
	}
	added := addition{Event: h.input.EventName, Text: wrap(text)}
	if added.Event == "" {
		// A host that names no events takes the text at the top.
		return printJSON(added)
	}
	return printJSON(map[string]addition{"hookSpecificOutput": added})
}

func printJSON[T any](answer T) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(answer)
}

// deliver wakes the model with text, and returns once the host has it.
func (h *hook) deliver(text string) error {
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
