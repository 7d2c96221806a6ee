package subject

import (
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/fsnotify/fsnotify"
)

// maxPlaces bounds the folders that notify, and the names that are told apart.
const maxPlaces = 128

// A Notifier says when looking at files is worthwhile. It only makes a watch
// quicker: without it, as on NFS, a regular look finds the same.
type Notifier struct {
	Changed chan struct{}
	// watcher is nil where the system has none to spare.
	watcher  *fsnotify.Watcher
	prefixes atomic.Pointer[map[string]bool]
}

// NewNotifier returns a Notifier that watches nothing yet.
func NewNotifier() *Notifier {
	n := &Notifier{Changed: make(chan struct{}, 1)}
	if watcher, err := fsnotify.NewWatcher(); err == nil {
		n.watcher = watcher
		go n.relay()
	}
	return n
}

// Watch asks for news of the paths that start with one of these. It may be called
// again and again, since a folder may be made or replaced at any time.
func (n *Notifier) Watch(starts ...string) {
	if n.watcher == nil {
		return
	}
	prefixes, dirs := map[string]bool{}, map[string]bool{}
	for _, start := range starts {
		dir, prefix := filepath.Split(start)
		if prefixes[prefix] = true; len(dirs) < maxPlaces {
			dirs[filepath.Clean(dir)] = true
		}
	}
	if len(prefixes) > maxPlaces {
		prefixes = map[string]bool{"": true}
	}
	n.prefixes.Store(&prefixes)
	for dir := range dirs {
		_ = n.watcher.Add(dir)
	}
}

// Close does not wait, since the system takes milliseconds over it.
func (n *Notifier) Close() {
	if n.watcher != nil {
		go n.watcher.Close()
	}
}

func (n *Notifier) relay() {
	for {
		select {
		case event, open := <-n.watcher.Events:
			if !open {
				return
			}
			if !n.concerns(filepath.Base(event.Name)) {
				continue
			}
		case <-n.watcher.Errors: //nolint:errcheck // Lost events are just one more reason to look.
		}
		select {
		case n.Changed <- struct{}{}:
		default:
		}
	}
}

func (n *Notifier) concerns(base string) bool {
	for prefix := range *n.prefixes.Load() {
		if strings.HasPrefix(base, prefix) {
			return true
		}
	}
	return false
}
