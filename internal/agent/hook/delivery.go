package hook

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"evt/internal/agent/host"
)

// A report that the host has taken may still be dropped, as at Esc. So its text is kept in a file until the host
// shows that the model has it: it comes as a prompt, or a turn ends. Otherwise it is added, once, to the next prompt.
const unconfirmedPrefix = "unconfirmed-"

func (h *hook) keepUntilConfirmed(text string) (path string, err error) {
	path = h.path(fmt.Sprint(unconfirmedPrefix, time.Now().UnixNano()))
	return path, os.WriteFile(path, []byte(text), 0o600)
}

// unconfirmedIn lists the oldest first.
func unconfirmedIn(folder string) (paths []string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), unconfirmedPrefix) {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths
}

// takeUnconfirmed returns the texts that fit, and forgets them.
func (h *hook) takeUnconfirmed(fits func(text string) bool) string {
	var taken strings.Builder
	for _, path := range unconfirmedIn(h.folder) {
		// A file that cannot be removed would be added to every prompt.
		if text, err := os.ReadFile(path); err == nil && fits(string(text)) && os.Remove(path) == nil {
			taken.Write(text)
		}
	}
	return taken.String()
}

func (h *hook) confirmAll() { h.takeUnconfirmed(func(string) bool { return true }) }

// beginTurn adds to a prompt whatever the model is not known to have.
func (h *hook) beginTurn() error {
	if strings.Contains(h.input.Prompt, opening) {
		if !h.host.Hook.EchoesDropped {
			h.takeUnconfirmed(func(text string) bool { return strings.Contains(h.input.Prompt, wrap(text)) })
		}
		return h.standBy()
	}
	if h.route.Waiting == host.Blocking {
		// One that still waits has lost its turn to Esc.
		h.dismissWaiter()
	}
	_, err := h.takeSeat()
	return errors.Join(err, h.addNews(h.unseenCause()), h.standBy())
}

// addNews adds text to the prompt, and after it the reports that are unconfirmed or new.
func (h *hook) addNews(text string) error {
	w := newWaiter(h)
	if len(w.jobs)+len(unconfirmedIn(h.folder)) == 0 {
		return h.addContext(wrap(text))
	}
	unlock, err := h.conversation.Lock()
	if err != nil {
		return err
	}
	defer unlock()
	defer w.lockWatchesOut()()
	text = joinTexts(text, h.takeUnconfirmed(func(string) bool { return true }))
	reports, _ := w.look()
	if len(reports) == 0 {
		return h.addContext(wrap(text))
	}
	return w.tell(reports, func(news string) error { return h.addContext(wrap(joinTexts(text, news))) })
}

func joinTexts(first, second string) string {
	return strings.TrimPrefix(strings.TrimRight(first, "\n")+"\n"+second, "\n")
}
