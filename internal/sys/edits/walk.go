package edits

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/text/spell"
)

// A listing is what some folders hold.
type listing struct {
	changed []Edit
	counts  map[string]int
	folders []string
	// newestFolder is the one whose entries changed last.
	newestFolder Edit
}

func newListing() *listing { return &listing{counts: map[string]int{}} }

func (l *listing) add(other *listing) {
	l.changed = append(l.changed, other.changed...)
	l.folders = append(l.folders, other.folders...)
	for extension, count := range other.counts {
		l.counts[extension] += count
	}
	l.noteFolder(other.newestFolder)
}

func (l *listing) noteFolder(folder Edit) {
	if folder.At.After(l.newestFolder.At) {
		l.newestFolder = folder
	}
}

type walker struct {
	Search
	ignorer ignorer
	// skip has the paths of Skip, relative to the root.
	skip []string
	// left is how many more entries may be read.
	left atomic.Int64
}

// walk reads one level of folders at a time, so that one call of git prunes each.
func walk(ctx context.Context, s Search, maxFiles int) (*listing, error) {
	root, err := filepath.EvalSymlinks(s.Root)
	if err != nil {
		return nil, fmt.Errorf("its folder cannot be read: %s", spell.Error(err))
	}
	s.Root = root
	w := &walker{Search: s, ignorer: newIgnorer(ctx, root), skip: relativeTo(root, s.Skip)}
	w.left.Store(int64(maxFiles))
	all := newListing()
	for level := []string{"."}; len(level) > 0; {
		found := w.readLevel(ctx, level)
		if w.left.Load() < 0 {
			return nil, errTooMany
		}
		paths := slices.Clone(found.folders)
		for _, edit := range found.changed {
			paths = append(paths, edit.Path)
		}
		ignored, err := w.ignorer.ignored(ctx, paths)
		if ctx.Err() != nil {
			return nil, errTooSlow
		}
		if err != nil {
			return nil, fmt.Errorf("git check-ignore: %w", err)
		}
		found.changed = slices.DeleteFunc(found.changed, func(e Edit) bool { return ignored[e.Path] })
		level = slices.DeleteFunc(found.folders, func(folder string) bool { return ignored[folder] })
		all.add(found)
	}
	return all, nil
}

func relativeTo(root string, paths []string) (relative []string) {
	for _, name := range paths {
		resolved, err := filepath.EvalSymlinks(name)
		if err != nil {
			continue
		}
		if name, err := filepath.Rel(root, resolved); err == nil {
			relative = append(relative, name)
		}
	}
	return relative
}

func (w *walker) readLevel(ctx context.Context, folders []string) *listing {
	var next atomic.Int64
	var all sync.WaitGroup
	parts := make([]*listing, min(len(folders), runtime.GOMAXPROCS(0)))
	for i := range parts {
		parts[i] = newListing()
		all.Go(func() {
			for n := next.Add(1); n <= int64(len(folders)) && ctx.Err() == nil; n = next.Add(1) {
				w.readFolder(folders[n-1], parts[i])
			}
		})
	}
	all.Wait()
	for _, part := range parts[1:] {
		parts[0].add(part)
	}
	return parts[0]
}

// readFolder passes over what cannot be read, since the job cannot read it either.
func (w *walker) readFolder(folder string, into *listing) {
	fd, err := unix.Open(filepath.Join(w.Root, folder), unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	dir := os.NewFile(uintptr(fd), folder)
	defer dir.Close()
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) == nil {
		into.noteFolder(Edit{Path: folder, At: time.Unix(stat.Ctim.Unix())})
	}
	const batchSize = 1024
	for w.left.Load() >= 0 {
		names, err := dir.Readdirnames(batchSize)
		if err != nil {
			return
		}
		w.left.Add(-int64(len(names)))
		for _, name := range names {
			if unix.Fstatat(fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil {
				w.take(folder, name, &stat, into)
			}
		}
	}
}

func (w *walker) take(folder, name string, stat *unix.Stat_t, into *listing) {
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFDIR:
		if inner := path.Join(folder, name); !w.ignorer.skipsFolder(folder, name) && !slices.Contains(w.skip, inner) {
			into.folders = append(into.folders, inner)
		}
	case unix.S_IFREG, unix.S_IFLNK:
		if isIdleFile(name) {
			return
		}
		into.counts[path.Ext(name)]++
		changed := time.Unix(stat.Ctim.Unix())
		if !changed.After(w.Since) {
			return
		}
		if file := path.Join(folder, name); !slices.Contains(w.skip, file) {
			into.changed = append(into.changed, Edit{Path: file, At: changed})
		}
	}
}
