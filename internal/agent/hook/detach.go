package hook

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"evt/internal/agent/host"
	"evt/internal/record"
	"evt/internal/sys/proc"
)

// detachedVariable marks the waiter that a hook leaves behind.
const detachedVariable = "EVT_HOOK_DETACHED"

// A handover is what that waiter reads from its input, since it can no longer look up its host.
type handover struct {
	Input        input
	Session      host.Session
	Conversation record.Conversation
	Folder       string
	Host         proc.Identity
	Token        string
}

// detach starts a waiter that holds none of the hook's outputs, so that the host sees the hook end.
func (h *hook) detach() error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(program, "hook", h.host.Name)
	cmd.Env = append(os.Environ(), detachedVariable+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	defer pipe.Close()
	if err := cmd.Start(); err != nil {
		return err
	}
	return json.NewEncoder(pipe).Encode(handover{h.input, h.session, h.conversation, h.folder, h.hostProcess, h.token})
}

func runDetached(h host.Host) error {
	// The program that sends the message may start the host, and so more hooks.
	_ = os.Unsetenv(detachedVariable)
	var given handover
	if err := json.NewDecoder(os.Stdin).Decode(&given); err != nil {
		return err
	}
	run := &hook{
		host:         h,
		input:        given.Input,
		session:      given.Session,
		route:        h.Hook.Route(given.Session),
		conversation: given.Conversation,
		folder:       given.Folder,
		hostProcess:  given.Host,
		token:        given.Token,
		detached:     true,
	}
	run.conversation.Enter()
	if err := newWaiter(run).wait(); err != nil {
		return os.WriteFile(run.path(errorFile), []byte(err.Error()), 0o600)
	}
	return nil
}

// waiterError returns, once, why the last detached waiter failed.
func (h *hook) waiterError() error {
	text, err := os.ReadFile(h.path(errorFile))
	if err != nil {
		return nil
	}
	return errors.Join(fmt.Errorf("it could not wake the model: %s", text), os.Remove(h.path(errorFile)))
}
