package subject

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// maxWatched bounds the folders or files that notify, and the names that are told apart.
	maxWatched = 128
	// rewatchInterval is how often files that are watched one by one are looked for again.
	rewatchInterval = time.Second
)

// A Notifier says when looking at files is worthwhile. It only makes a watch
// quicker: without it, as on NFS, a regular look finds the same.
type Notifier struct {
	Changed chan struct{}
	// watcher is nil where the system has none to spare.
	watcher *fsnotify.Watcher
	// byFile watches files instead of their folders. To watch a folder, macOS's kqueue
	// takes a descriptor for every file in it.
	byFile bool
	paths  atomic.Pointer[[]string]
}

// NewNotifier returns a Notifier that watches nothing yet.
func NewNotifier() *Notifier { return newNotifier(runtime.GOOS != "linux") }

// NewFileNotifier returns a Notifier that the other files of a folder do not wake, such as a busy log.
func NewFileNotifier() *Notifier { return newNotifier(true) }

func newNotifier(byFile bool) *Notifier {
	n := &Notifier{Changed: make(chan struct{}, 1), byFile: byFile}
	n.paths.Store(new([]string))
	if watcher, err := fsnotify.NewWatcher(); err == nil {
		n.watcher = watcher
		go n.relay()
	}
	return n
}

// Watch asks for news of these files, which need not exist yet. On Linux it also tells of
// their rotations (app.log.1, app-1.log), and of all files in a path that ends in a slash.
// It may be called again and again, since a folder may be made or replaced at any time.
func (n *Notifier) Watch(paths ...string) {
	if n.watcher != nil {
		n.paths.Store(new(slices.Clone(paths)))
		n.addWatches()
	}
}

// Close does not wait, since the system takes milliseconds over it.
func (n *Notifier) Close() {
	if n.watcher != nil {
		go n.watcher.Close()
	}
}

func (n *Notifier) addWatches() {
	added := map[string]bool{}
	for _, path := range *n.paths.Load() {
		if len(added) == maxWatched {
			return
		}
		if !n.byFile {
			path = filepath.Dir(path)
		} else if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if !added[path] {
			added[path] = true
			_ = n.watcher.Add(path)
		}
	}
}

func (n *Notifier) relay() {
	var rewatch <-chan time.Time
	if n.byFile {
		rewatch = time.Tick(rewatchInterval)
	}
	for {
		select {
		case event, open := <-n.watcher.Events:
			if !open {
				return
			}
			if n.byFile && event.Has(fsnotify.Remove|fsnotify.Rename) {
				// The path may have another file by now, as when a status is replaced.
				n.addWatches()
			}
			if n.concerns(filepath.Base(event.Name)) {
				n.notify()
			}
		case <-n.watcher.Errors: //nolint:errcheck // Lost events are just one more reason to look.
			n.notify()
		case <-rewatch:
			n.addWatches()
		}
	}
}

func (n *Notifier) notify() {
	select {
	case n.Changed <- struct{}{}:
	default:
	}
}

func (n *Notifier) concerns(name string) bool {
	paths := *n.paths.Load()
	return len(paths) > 2*maxWatched || slices.ContainsFunc(paths, func(path string) bool {
		_, base := filepath.Split(path)
		return strings.HasPrefix(name, strings.TrimSuffix(base, filepath.Ext(base)))
	})
}
