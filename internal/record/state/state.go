// Package state owns what evt stores: the schemas, their versions and
// migrations, and the --state file, which one watch at a time holds.
package state

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"evt/emit"
	"evt/internal/sys/fsutil"
)

// The files that stand beside a state file have these suffixes.
const (
	lockSuffix  = ".lock"
	draftSuffix = ".evt-draft"
)

var stateFormat = format{name: "evt-state", migrations: []func([]byte) ([]byte, error){upgradeStateFrom1}}

type envelope struct {
	Header
	Sources  []string `json:"sources"`
	Progress Progress `json:"progress"`
}

// A File is a watch's progress. The zero File keeps it in memory only.
type File struct {
	Progress
	// path is as it was given, unless it is a symlink, and realPath is from the root.
	path, realPath string
	sources        Sources
	lock           *lock
}

// Open takes over the state at path from any watch that holds it. A file that
// is refused is not touched.
func Open(path string, sources Sources) (*File, error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	f := &File{path: path, realPath: fsutil.RealPath(path), sources: sources}
	// A command that is refused must not end the watch that holds the state.
	if err := f.load(); err != nil {
		return nil, err
	}
	held, err := acquire(path + lockSuffix)
	if err != nil {
		return nil, err
	}
	f.lock = held
	// The watch that gave way has stored its last lines by now.
	return f, f.load()
}

func (f *File) load() error {
	const elsewhere = "; give --state another path"
	saved, err := read[envelope](stateFormat, f.path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, errEmpty):
		return nil
	case errors.Is(err, errForeign):
		return errors.New("it is not a state file of evt's" + elsewhere)
	case errors.As(err, new(newerError)):
		return fmt.Errorf("%w, or delete it to start anew", err)
	case err == nil && !slices.Equal(saved.Sources, f.sources.names()):
		return fmt.Errorf("it is the state of other sources (%s)%s", strings.Join(saved.Sources, ", "), elsewhere)
	case errors.Is(err, errDamaged), err == nil && !saved.Progress.fits(f.sources):
		return fmt.Errorf("%w; delete it to start anew", errDamaged)
	}
	f.Progress = saved.Progress
	return err
}

// fits reports whether the progress can be that of a watch on these sources.
func (p *Progress) fits(sources Sources) bool {
	if p.ActiveAt.IsZero() {
		return false
	}
	return len(sources.Probe) > 0 || p.Follow != nil && p.Follow.fits(len(sources.Files))
}

// Path returns where the progress is kept, after symlinks.
func (f *File) Path() string { return f.path }

// Kept reports whether there is a file behind the progress.
func (f *File) Kept() bool { return f.path != "" }

// Owns reports the real path of the state file, or of one that stands beside it.
func (f *File) Owns(realPath string) bool {
	suffix, ok := strings.CutPrefix(realPath, f.realPath)
	return ok && f.Kept() && (suffix == "" || suffix == lockSuffix || suffix == draftSuffix)
}

// Checkpoint returns what stores the progress as it is now, or nil if there is no
// file. A DONE or FAILED spends the state.
func (f *File) Checkpoint(verdict *emit.Verdict) func() error {
	if !f.Kept() {
		return nil
	}
	if verdict != nil && (verdict.Word == emit.Done || verdict.Word == emit.Failed) {
		f.Spent = &Spent{string(verdict.Word), verdict.Reason, time.Now()}
	}
	text := encode(envelope{stateFormat.header(), f.sources.names(), f.Progress})
	return func() error { return replace(f.path, text, true) }
}

// Wanted returns a channel that closes when another watch asks for the state.
func (f *File) Wanted() <-chan struct{} {
	if f.lock == nil {
		return nil
	}
	return f.lock.wanted
}
