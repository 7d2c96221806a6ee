package tail

import (
	"cmp"
	"path/filepath"
	"slices"

	"evt/internal/record/state"
	"evt/internal/sys/fsutil"
)

const (
	// maxSurveys is how often in one look a folder that keeps changing is tried.
	maxSurveys = 5
	// maxCursors is how many files of a log stay open: a writer may stay on one through several rotations.
	maxCursors = 8
)

// A Log is one followed path, and the files that have been behind it.
type Log struct {
	Path, Label string
	// Home is the path after symlinks, beside which its rotations are.
	Home string
	// Matched says that a pattern brought it, which may match its rotations too.
	Matched bool

	set    *Set
	linked bool
	// staysOpen says that it keeps descriptors between looks.
	staysOpen bool
	// starting says that all siblings are from before the watch.
	starting bool
	// disturbed says that files have moved since the last survey, so nothing can be read.
	disturbed bool
	// parent is the log of whose rotations this one has the name, as a.log is for a.log.1.
	parent *Log
	// isRotation says that the parent has proven that series, so its file is expected to go.
	isRotation bool
	// vacant says that the path has no file, and that the next watch may do without the last one.
	vacant bool
	layout
}

// A layout says which file is which. A survey makes a log's next one.
type layout struct {
	// cursors is oldest first. current is the last of them, if the path has a file.
	cursors []*cursor
	current *cursor
	// known is the time up to which the siblings are accounted for. Only later ones can be new rotations.
	known int64
	// cleared has the siblings that are no rotations of this log, nor about to be, so other logs may read them.
	cleared map[inode]bool
	// waiting says that the file at the path is not read until the parent has cleared it.
	waiting bool
	// failure is why the path cannot be opened.
	failure error
}

// locate brings the cursors in line with the files.
func (l *Log) locate() {
	l.disturbed = true
	for try := 0; try < maxSurveys && l.disturbed; try++ {
		s := l.newSurvey()
		s.trace()
		if s.isRoutine() || s.isStable() {
			l.adopt(s)
		}
		s.close()
	}
}

// adopt takes over what a survey found.
func (l *Log) adopt(s *survey) {
	sameMark := func(a, b *cursor) bool { return a.Mark == b.Mark }
	moved := l.known != s.known || !slices.EqualFunc(l.cursors, s.cursors, sameMark)
	news := News{Gaps: s.gaps}
	if l.HasFiles() && !l.isRotation {
		news.Rotations = s.newFiles
	}
	for _, old := range l.cursors {
		if l.set.owners[old.file.inode] == l {
			delete(l.set.owners, old.file.inode)
		}
	}
	l.layout = s.layout
	wasVacant := l.vacant
	l.vacant = l.current == nil && l.HasFiles() && !l.isOrphan(len(l.cursors)-1)
	for _, c := range l.cursors {
		l.set.owners[c.file.inode] = l
	}
	if s.head != nil {
		l.Home = s.head.path
	}
	l.starting = false
	l.disturbed = false
	l.rest()
	if moved || l.vacant != wasVacant || len(s.gaps) > 0 {
		l.set.report(l, news)
	}
}

// rest leaves those files open that may yet grow, if descriptors can be spared, and closes the others.
func (l *Log) rest() {
	for i, c := range l.cursors {
		switch {
		case c.Finished:
			c.file.close()
		case l.staysOpen && l.isRecent(i):
			// If this fails, reading finds out.
			_ = c.file.open()
		default:
			c.file.rest()
		}
	}
}

func (l *Log) isRecent(index int) bool { return index >= len(l.cursors)-maxCursors }

// isOrphan reports a deleted file that none has replaced, as after `rm app.log`, so its writer
// is likely to be on it still. A followed rotation is expected to go.
func (l *Log) isOrphan(index int) bool {
	isLast := index == len(l.cursors)-1
	return isLast && l.cursors[index].file.nameless && !l.isRotation
}

// mayForget reports an old rotation that no followed path could take for new.
func (l *Log) mayForget(index int) bool {
	c := l.cursors[index]
	path := c.file.path
	isOld := c.Finished && path != "" && !l.isRecent(index)
	return isOld && (IsCompressed(path) || !l.Matched && l.set.byHome[path] == nil)
}

func (l *Log) reads(f *file) bool {
	return slices.ContainsFunc(l.cursors, func(c *cursor) bool { return c.FileID == f.id && f.test(c.isIn) })
}

// Missing reports that there is no file at the path.
func (l *Log) Missing() bool { return fsutil.IsAbsent(l.failure) }

// Err says why the file at the path cannot be read, if there is one.
func (l *Log) Err() error {
	if l.Missing() {
		return nil
	}
	return l.failure
}

// HasFiles reports that some file is known, at the path or from before.
func (l *Log) HasFiles() bool { return len(l.cursors) > 0 }

// Awaited reports that the log has a file of its own that is not deleted, or may turn out to.
func (l *Log) Awaited() bool {
	hasName := func(c *cursor) bool { return !c.file.nameless }
	return l.waiting || l.disturbed || l.Err() != nil || slices.ContainsFunc(l.cursors, hasName)
}

// Position returns what a later watch needs in order to go on from here.
func (l *Log) Position() state.Position {
	p := state.Position{Known: l.known, Vacant: l.vacant}
	for _, c := range l.cursors {
		p.Open = append(p.Open, c.Mark)
	}
	return p
}

// Resume goes on from an earlier watch's Position.
func (l *Log) Resume(p state.Position) {
	// A label stays as it was first spelled, since --dedupe knows lines by it.
	l.Label = cmp.Or(p.Label, l.Label)
	l.known = p.Known
	l.vacant = p.Vacant
	for _, m := range p.Open {
		l.cursors = append(l.cursors, cursorAt(m))
	}
	if l.HasFiles() && !p.Vacant {
		l.current = l.cursors[len(l.cursors)-1]
		// A symlink may lead elsewhere by now, and the rotations are where it led then.
		l.Home = filepath.Join(l.current.Dir, filepath.Base(l.Home))
	}
}
