package hook

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"evt/internal/record"
	"evt/internal/sys/proc"
)

// The hook's files in its conversation's folder. They mean nothing once the host has gone, so they have no format to keep.
const (
	// hostFile has the identity of the host, if its hook can wake the model.
	hostFile = "host"
	// waiterFile has the token of the one hook that is to wait.
	waiterFile = "waiter"
	// errorFile says why a detached waiter failed, for the next hook to show.
	errorFile = "error"
	// latestFile, in the folder of a seat, names the conversation that was last used there.
	latestFile = "latest"
)

// IsActive reports that a hook has run in this evt's conversation, and that its host is still there.
func IsActive() bool { return isActive(record.CurrentConversation()) }

func isActive(c record.Conversation) bool {
	return c != "" && slices.ContainsFunc(c.Folders(), func(folder string) bool {
		var host proc.Identity
		text, err := os.ReadFile(filepath.Join(folder, hostFile))
		if err != nil || json.Unmarshal(text, &host) != nil {
			return false
		}
		// From a sandbox the host cannot be seen.
		return host.Alive() || host.Hidden()
	})
}

func (h *hook) path(name string) string { return filepath.Join(h.folder, name) }

// announce makes IsActive true.
func (h *hook) announce() error {
	text, err := json.Marshal(h.hostProcess)
	if old, _ := os.ReadFile(h.path(hostFile)); err != nil || bytes.Equal(old, text) {
		return err
	}
	return os.WriteFile(h.path(hostFile), text, 0o600)
}

// withdraw makes IsActive false, and ends the waiter.
func (h *hook) withdraw() {
	// It may never have been written.
	_ = os.Remove(h.path(hostFile))
	h.dismissWaiter()
}

func (h *hook) dismissWaiter() {
	// There may be none.
	_ = os.Remove(h.path(waiterFile))
}

// takeOver makes this the conversation's one waiter. The hook of an earlier turn sees that, and ends.
func (h *hook) takeOver() error {
	h.token = rand.Text()
	return os.WriteFile(h.path(waiterFile), []byte(h.token), 0o600)
}

// isWanted is false once another hook has taken over, or the conversation or its host has ended.
func (h *hook) isWanted() bool {
	token, _ := os.ReadFile(h.path(waiterFile))
	// A host that gives up on its hook may kill only the shell that ran it.
	abandoned := !h.detached && os.Getppid() != h.parent
	hostEnded := h.hostProcess.Seen && !h.hostProcess.Alive()
	return string(token) == h.token && !hostEnded && !abandoned
}
