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
	"evt/internal/state"
	"evt/internal/subject"
)

// maxFiles is how many files patterns may bring at one time.
const maxFiles = 20_000

// IsPattern reports an argument that names no file, and has a wildcard.
func IsPattern(argument string) bool {
	_, err := os.Lstat(argument)
	return err != nil && strings.ContainsAny(argument, "*?[")
}

// A pattern is an argument that is expanded as time goes on.
type pattern struct {
	text      string
	matchedAt time.Time
	matches   int
	noted     bool
}

// compressedSuffixes mark files that are no text.
var compressedSuffixes = []string{gzipSuffix, ".xz", ".zst", ".bz2", ".lz4", ".zip"}

// expand follows the files that have come to match, and lets go of those that are gone.
func (f *Subject) expand() {
	for _, p := range f.patterns {
		paths, _ := doublestar.FilepathGlob(p.text, doublestar.WithFilesOnly(), doublestar.WithNoFollow(), doublestar.WithNoHidden())
		// The argument may be the name of a file that has yet to be made.
		paths, p.matches = append(paths, p.text), 0
		for _, path := range paths {
			switch {
			case f.byPath[absolute(path)] != nil:
			case !f.wanted(path):
				continue
			case len(f.paths) < maxFiles:
				f.add(path, true)
			case !f.crowded:
				f.crowded = f.turn(func(feed *subject.LockedFeed) {
					f.noteGap(feed, fmt.Sprintf("more than %d files match, and the rest are not read", maxFiles))
				})
			}
			p.matches, p.matchedAt = p.matches+1, time.Now()
		}
	}
	f.turn(func(feed *subject.LockedFeed) {
		f.paths = slices.DeleteFunc(f.paths, func(n *followed) bool {
			gone := n.matched && absent(n.failure) && len(n.open) == 0 && !n.disturbed && time.Since(n.failingSince) > failingTime && feed.DoneLines(n.label) == 0
			if gone {
				delete(f.byPath, absolute(n.path))
				feed.Forget(n.label)
			}
			return gone
		})
		f.arrange(feed)
	})
}

func (f *Subject) wanted(path string) bool {
	if slices.Contains(compressedSuffixes, filepath.Ext(path)) || f.isOwn(path) {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// isOwn reports a file that this watch writes, apart from its output.
func (f *Subject) isOwn(path string) bool {
	path = absolute(path)
	return spool.Holds(path) || f.StatePath != "" && slices.Contains([]string{"", state.LockSuffix, state.DraftSuffix}, strings.TrimPrefix(path, f.StatePath))
}

func absolute(path string) string {
	whole, _ := filepath.Abs(path)
	return whole
}

// add follows a path from now on.
func (f *Subject) add(path string, matched bool) *followed {
	n := &followed{follow: f, path: path, label: path, matched: matched, home: resolve(path), failingSince: time.Now()}
	if matched {
		n.position.Path = absolute(path)
	}
	f.byPath[absolute(path)] = n
	f.turn(func(feed *subject.LockedFeed) { f.paths = append(f.paths, n) })
	return n
}

// arrange puts each path before those that may be its rotations.
func (f *Subject) arrange(feed *subject.LockedFeed) {
	slices.SortStableFunc(f.paths, func(a, b *followed) int { return len(filepath.Base(a.home)) - len(filepath.Base(b.home)) })
	clear(f.byHome)
	need := max(f.Need, 0)
	for _, n := range f.paths {
		if f.byHome[n.home] = n; f.Need == NeedAll && (!n.matched || n.current != nil || n.base == nil && n.failure == nil || feed.DoneLines(n.label) > 0) {
			need++
		}
	}
	feed.SetNeed(need)
}

// names reports that a path is followed in its own right, or soon will be.
func (f *Subject) names(path string) bool {
	return f.byHome[path] != nil || !slices.Contains(compressedSuffixes, filepath.Ext(path)) && slices.ContainsFunc(f.patterns, func(p *pattern) bool {
		matches, _ := doublestar.PathMatch(absolute(p.text), path)
		return matches
	})
}

// othersRead reports a file that is evt's output, or a generation of another path.
func (f *Subject) othersRead(n *followed, id identity) bool {
	return f.readers[id] != nil && f.readers[id] != n || slices.Contains(f.outputs, id)
}
