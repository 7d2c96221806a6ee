package follow

import (
	"path/filepath"
	"strings"
	"sync"

	"github.com/fsnotify/fsnotify"
)

// hints says when looking at the files is worthwhile. They only make a watch
// quicker: without them, as on NFS, the regular look finds the same.
type hints struct {
	// watcher is nil where the system has none to spare.
	watcher *fsnotify.Watcher
	changed chan struct{}

	mu       sync.Mutex
	prefixes map[string]bool
}

func newHints() *hints {
	h := &hints{changed: make(chan struct{}, 1)}
	if watcher, err := fsnotify.NewWatcher(); err == nil {
		h.watcher = watcher
		go h.relay()
	}
	return h
}

// watch asks for news of paths and their rotated forms. It is called again and
// again, since a folder may be made or replaced at any time.
func (h *hints) watch(paths []string) {
	if h.watcher == nil {
		return
	}
	prefixes, dirs := map[string]bool{}, map[string]bool{}
	for _, path := range paths {
		prefixes[filepath.Base(path)], dirs[filepath.Dir(path)] = true, true
	}
	h.mu.Lock()
	h.prefixes = prefixes
	h.mu.Unlock()
	for dir := range dirs {
		_ = h.watcher.Add(dir)
	}
}

func (h *hints) relay() {
	for {
		select {
		case event, open := <-h.watcher.Events:
			if !open {
				return
			}
			if !h.concerns(filepath.Base(event.Name)) {
				continue
			}
		case <-h.watcher.Errors: //nolint:errcheck // Lost events are just one more reason to look.
		}
		select {
		case h.changed <- struct{}{}:
		default:
		}
	}
}

func (h *hints) concerns(base string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	for prefix := range h.prefixes {
		if strings.HasPrefix(base, prefix) {
			return true
		}
	}
	return false
}
