package follow

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"evt/internal/state"
)

// maxSurveys is how often in one look a folder that keeps changing is tried.
const maxSurveys = 5

// A log is one followed path, and the files that have been behind it.
type log struct {
	set         *logSet
	path, label string
	// home is the path after symlinks, beside which its rotations are.
	home string
	// matched says that a pattern brought it, so it need not exist.
	matched, linked bool
	// parent is the log of whose rotations this one has the name, as a.log is for a.log.1.
	parent *log
	// staysOpen says that it keeps descriptors between looks.
	staysOpen bool

	layout
	// current is the last cursor, if the path has a file.
	current *cursor
	// starting says that all siblings are from before the watch.
	starting bool
	// disturbed says that files have moved since the last survey, so nothing can be read.
	disturbed bool
}

// A layout says which file is which. A survey makes a log's next one.
type layout struct {
	// cursors is oldest first.
	cursors []*cursor
	// known is the time up to which the siblings are accounted for. Only later ones can be new rotations.
	known int64
	// cleared has the followed siblings that are no rotations of this log, nor about to be.
	cleared []inode
	// waiting says that the file at the path is not read until the parent has cleared it.
	waiting bool
	// failure is why the path cannot be opened.
	failure error
}

// update brings the cursors in line with the files.
func (l *log) update() {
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
func (l *log) adopt(s *survey) {
	moved := l.known != s.known || !slices.EqualFunc(l.cursors, s.cursors, func(a, b *cursor) bool { return a.Mark == b.Mark })
	for _, old := range l.cursors {
		delete(l.set.owners, old.inode)
		if !isOpenIn(s.cursors, old.text) {
			old.close()
		}
	}
	l.layout = s.layout
	for i, c := range l.cursors {
		l.set.owners[c.inode] = l
		if l.keepsOpen(i) {
			// If this fails, reading finds out.
			_ = c.open()
		}
	}
	l.current = nil
	if s.head != nil {
		l.current = l.cursors[len(l.cursors)-1]
		l.home = s.head.path
	}
	l.starting = false
	l.disturbed = false
	if moved || len(s.gaps) > 0 {
		l.set.report(l, news{gaps: s.gaps})
	}
}

// keepsOpen reports whether the cursor at index has a descriptor between looks.
func (l *log) keepsOpen(index int) bool {
	c := l.cursors[index]
	return c.detached || l.staysOpen && !c.Finished && index >= len(l.cursors)-maxCursors
}

// rest closes the files that were opened only to be read.
func (l *log) rest() {
	for i, c := range l.cursors {
		if !l.keepsOpen(i) {
			c.close()
		}
	}
}

func isOpenIn(cursors []*cursor, text *file) bool {
	return slices.ContainsFunc(cursors, func(c *cursor) bool { return c.text == text })
}

func (l *log) reads(id inode) bool {
	return slices.ContainsFunc(l.cursors, func(c *cursor) bool { return c.Inode == id.number })
}

// isAwaited reports that the log has a file of its own, or may turn out to.
func (l *log) isAwaited() bool {
	return l.waiting || l.disturbed || l.failure != nil && !isAbsent(l.failure) ||
		slices.ContainsFunc(l.cursors, func(c *cursor) bool { return !c.detached })
}

// isVacant reports that the log has files, but none at its path.
func (l *log) isVacant() bool { return l.current == nil && len(l.cursors) > 0 }

// position returns what a later watch needs in order to go on from here.
func (l *log) position() state.Position {
	p := state.Position{Known: l.known, Vacant: l.isVacant()}
	for _, c := range l.cursors {
		p.Open = append(p.Open, c.Mark)
	}
	return p
}

func (l *log) resume(p state.Position) {
	// A label stays as it was first spelled, since --dedupe knows lines by it.
	l.label = cmp.Or(p.Label, l.label)
	l.known = p.Known
	for _, m := range p.Open {
		l.cursors = append(l.cursors, &cursor{Mark: m, activeAt: time.Now()})
	}
	if len(l.cursors) > 0 && !p.Vacant {
		l.current = l.cursors[len(l.cursors)-1]
		// A symlink may lead elsewhere by now, and the rotations are where it led then.
		l.home = filepath.Join(l.current.Dir, filepath.Base(l.home))
	}
}
