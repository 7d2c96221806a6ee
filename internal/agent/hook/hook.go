// Package hook is what a host runs at the events of a conversation. It hands the model the verdicts
// of the conversation's jobs and the causes of failed commands, and keeps evt within the user's rules.
//
// It only reads records and advances their positions. It never runs a recorded command.
package hook

import (
	"errors"
	"fmt"
	"os"

	"evt/internal/agent/host"
	"evt/internal/agent/inner"
	"evt/internal/record"
	"evt/internal/sys/proc"
)

// wakeExit is the exit code of a host.ExitCode answer. Nothing else may exit with it, or the model would be woken for ever.
const wakeExit = 2

// A hook is one run of evt hook.
type hook struct {
	Options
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

// Options are what the command line tells a hook.
type Options struct {
	Grammar inner.Grammar
	// OnlyWait says that the host goes on meanwhile, and has another hook answer the event.
	OnlyWait bool
}

// Run handles the event on standard input, and returns the exit code. After an error the turn must be let end.
func Run(h host.Host, options Options) (exit int, err error) {
	if os.Getenv(detachedVariable) != "" {
		return 0, runDetached(h)
	}
	in, err := readInput(os.Stdin)
	if err != nil {
		return 0, err
	}
	session := host.Session{ID: in.SessionID, Process: host.Caller(), Headless: in.Headless}
	run := &hook{
		Options:      options,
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
	switch {
	case event == otherEvent:
		return nil
	case event == toolUse:
		return h.applyRules()
	case event == toolResult && h.input.AgentID != "":
		return h.correctPromise()
	case event == prompt && h.input.AgentID != "":
		// The verdicts are its parent's.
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
	if h.OnlyWait {
		return h.standBy()
	}
	if h.route.Waiting != host.Nowhere {
		// Without this, STARTED only promises less.
		_ = h.announce()
	}
	switch event {
	case sessionStart:
		return h.start()
	case prompt:
		return h.beginTurn()
	case toolResult:
		return errors.Join(h.addContext(wrap(h.unseenCause())), h.notePrintouts(), h.standBy())
	case interrupt:
		// The host holds back what is queued after Esc, so the verdict goes with the next prompt.
		h.dismissWaiter()
		return nil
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
