package follow

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"evt/internal/record/spool"
	"evt/internal/sys/fsutil"
	"evt/internal/watch/follow/tail"
	"evt/internal/watch/subject"
)

// maxFiles is how many files patterns may bring at one time.
const maxFiles = 20_000

// IsPattern reports an argument that names no file, and has a wildcard.
func IsPattern(argument string) bool {
	_, err := os.Lstat(argument)
	return err != nil && strings.ContainsAny(argument, "*?[")
}

// glob expands a pattern as bash does: * may stand for a symlinked folder, but ** never
// enters one, since that could lead in circles.
func glob(pattern string) (paths []string) {
	before, after, recursive := strings.Cut(pattern, "**")
	if !recursive {
		paths, _ = doublestar.FilepathGlob(pattern, doublestar.WithNoHidden())
		return paths
	}
	patterns := []string{pattern}
	if dir, name := filepath.Split(before); strings.ContainsAny(dir, "*?[") {
		patterns = nil
		escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`)
		for _, root := range glob(filepath.Clean(dir)) {
			patterns = append(patterns, escape.Replace(root)+"/"+name+"**"+after)
		}
	}
	for _, p := range patterns {
		matches, _ := doublestar.FilepathGlob(p, doublestar.WithNoFollow(), doublestar.WithNoHidden())
		paths = append(paths, matches...)
	}
	return paths
}

// expandPatterns follows the files that have come to match.
func (w *watcher) expandPatterns() {
	w.unmatched = nil
	for _, pattern := range w.patterns {
		matches := false
		// The argument may be the name of a file that has yet to be made.
		for _, path := range append(glob(pattern), pattern) {
			known := w.byPath[fsutil.Absolute(path)] != nil
			if !known && !w.wants(path) {
				continue
			}
			matches = true
			switch {
			case known:
			case len(w.set.Logs) < maxFiles:
				w.add(path).Matched = true
			case !w.crowded:
				w.crowded = true
				w.withLock(func(feed *subject.LockedFeed) {
					w.noteGap(feed, fmt.Sprintf("more than %d files match, and the rest are not read", maxFiles))
				})
			}
		}
		if !matches {
			w.unmatched = append(w.unmatched, pattern)
		}
	}
	w.expandedAt = time.Now()
}

// add follows a path from now on.
func (w *watcher) add(path string) *tail.Log {
	l := w.set.Add(path, w.expandedAt)
	w.byPath[fsutil.Absolute(path)] = l
	return l
}

func (w *watcher) wants(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && !tail.IsCompressed(path) && !spool.Holds(fsutil.Absolute(path)) && !w.isState(path)
}

// forgetMatches lets go of the matches that are gone, and counts the files that --need all needs.
func (w *watcher) forgetMatches(feed *subject.LockedFeed) {
	needed := 0
	w.set.Logs = slices.DeleteFunc(w.set.Logs, func(l *tail.Log) bool {
		if !l.Matched || l.Awaited() || feed.DoneLines(l.Label) > 0 {
			needed++
			return false
		}
		gone := l.Missing() && !l.HasFiles()
		if gone {
			delete(w.byPath, fsutil.Absolute(l.Path))
			delete(w.positions, l)
			feed.Forget(l.Label)
		}
		return gone
	})
	if w.Need == NeedAll {
		feed.SetNeed(needed)
	}
}
