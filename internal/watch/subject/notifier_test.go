package subject

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// awaitNews repeats a change until the notifier tells of it.
func awaitNews(t *testing.T, n *Notifier, change func() error) {
	t.Helper()
	deadline := time.After(time.Minute)
	for {
		if err := change(); err != nil {
			t.Fatal(err)
		}
		select {
		case <-n.Changed:
			return
		case <-deadline:
			t.Fatal("no notification came")
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func TestNotifierTellsOfAFileThatComesLater(t *testing.T) {
	t.Parallel()
	for _, byFile := range []bool{false, true} {
		path := filepath.Join(t.TempDir(), "app.log")
		n := newNotifier(byFile)
		defer n.Close()
		n.Watch(path)
		awaitNews(t, n, func() error { return os.WriteFile(path, []byte("a\n"), 0o600) })
	}
}

// kqueue would take a descriptor for each file in a watched folder, and so lose the state's lock too.
func TestNotifierOfMacOSWatchesNoFolder(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	path := filepath.Join(dir, "app.log")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	n := newNotifier(true)
	defer n.Close()
	n.Watch(path, dir+"/", filepath.Join(dir, "missing"))
	if got := n.watcher.WatchList(); !slices.Equal(got, []string{path}) {
		t.Errorf("it watches %q", got)
	}
}
