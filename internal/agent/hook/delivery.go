package hook

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"time"

	"evt/internal/agent/host"
)

// A report that the host has taken may still be dropped, as at Esc. So its text is kept in a file until the host
// shows that the model has it: it comes as a prompt, or the model ends a turn. Otherwise it is added to the next prompt.
const unconfirmedPrefix = "unconfirmed-"

func (h *hook) keepUntilConfirmed(text string) (path string, err error) {
	path = h.path(fmt.Sprint(unconfirmedPrefix, time.Now().UnixNano(), h.responseMark()))
	return path, os.WriteFile(path, []byte(text), 0o600)
}

// responseMark changes when the model says more.
func (h *hook) responseMark() string {
	return fmt.Sprintf("-%08x", crc32.ChecksumIEEE([]byte(h.input.Response)))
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

// confirmIn forgets the reports that a prompt has.
func (h *hook) confirmIn(prompt string) {
	for _, path := range unconfirmedIn(h.folder) {
		if text, err := os.ReadFile(path); err == nil && strings.Contains(prompt, wrap(string(text))) {
			// If this fails, the model is only told twice.
			_ = os.Remove(path)
		}
	}
}

// confirmAll is called at the end of a turn.
func (h *hook) confirmAll() {
	hook := h.host.Hook
	for _, path := range unconfirmedIn(h.folder) {
		saidNoMore := h.input.Response == hook.NoResponse || strings.HasSuffix(path, h.responseMark())
		if !hook.DropsPrompts || !saidNoMore {
			_ = os.Remove(path)
		}
	}
}

// repeatUnconfirmed returns their texts for a prompt. That is the last time, unless the host may drop this prompt too.
func (h *hook) repeatUnconfirmed() string {
	var texts strings.Builder
	for _, path := range unconfirmedIn(h.folder) {
		text, err := os.ReadFile(path)
		// A file that cannot be removed would be added to every prompt.
		if err != nil || os.Remove(path) != nil {
			continue
		}
		texts.Write(text)
	}
	if h.host.Hook.DropsPrompts && texts.Len() > 0 {
		// They are on their way even if this fails.
		_, _ = h.keepUntilConfirmed(texts.String())
	}
	return texts.String()
}

// beginTurn adds to a prompt whatever the model is not known to have.
func (h *hook) beginTurn() error {
	if strings.Contains(h.input.Prompt, opening) {
		if !h.host.Hook.DropsPrompts {
			h.confirmIn(h.input.Prompt)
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
	text = joinTexts(text, h.repeatUnconfirmed())
	reports, _ := w.look()
	if len(reports) == 0 {
		return h.addContext(wrap(text))
	}
	return w.tell(reports, func(news string) error { return h.addContext(wrap(joinTexts(text, news))) })
}

func joinTexts(first, second string) string {
	return strings.TrimPrefix(strings.TrimRight(first, "\n")+"\n"+second, "\n")
}
