package follow

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"evt/internal/spool"
	"evt/internal/subject"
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
			known := w.set.byPath[absolute(path)] != nil
			if !known && !w.wants(path) {
				continue
			}
			matches = true
			switch {
			case known:
			case len(w.set.logs) < maxFiles:
				w.set.add(path, w.expandedAt.Add(-clockSlack).UnixNano()).matched = true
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

func (w *watcher) wants(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && !IsCompressed(path) && !spool.Holds(absolute(path)) && !w.set.isState(realPath(path))
}

// forgetMatches lets go of the matches that are gone, and counts the files that --need all needs.
func (w *watcher) forgetMatches(feed *subject.LockedFeed) {
	needed := 0
	w.set.logs = slices.DeleteFunc(w.set.logs, func(l *log) bool {
		if !l.matched || l.isAwaited() || feed.DoneLines(l.label) > 0 {
			needed++
			return false
		}
		gone := isAbsent(l.failure) && len(l.cursors) == 0
		if gone {
			delete(w.set.byPath, absolute(l.path))
			delete(w.positions, l)
			feed.Forget(l.label)
		}
		return gone
	})
	if w.Need == NeedAll {
		feed.SetNeed(needed)
	}
}
