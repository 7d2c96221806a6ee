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

	// cursors is oldest first. current, if the path has a file, is the last.
	cursors []*cursor
	current *cursor
	// known is the time up to which its siblings are accounted for. Only later ones can be new rotations.
	known int64
	// starting says that all siblings are from before the watch.
	starting bool
	// disturbed says that files have moved since the last survey, so nothing can be read.
	disturbed bool

	// parent is the log of whose rotations this one has the name, as a.log is for a.log.1.
	parent *log
	// cleared has the followed siblings that are no rotations of this log, nor about to be.
	cleared []inode
	// waiting says that the file at the path is not read until the parent has cleared it.
	waiting bool

	// failure is why the path cannot be opened.
	failure error
	absence absence
}

// An absence is a spell in which a file is missing or unreadable.
type absence struct {
	since time.Time
	noted bool
}

// update brings the cursors in line with the files.
func (l *log) update() {
	l.disturbed = true
	for try := 0; try < maxSurveys && l.disturbed; try++ {
		s := l.newSurvey()
		s.trace()
		if s.isStable() {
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
			l.set.release(old.text)
		}
	}
	l.cursors = s.cursors
	for _, c := range l.cursors {
		l.set.owners[c.inode] = l
		if !c.Finished && len(l.set.kept) < l.set.maxKept {
			// If this fails, reading finds out.
			_ = c.open()
			l.set.rest(c)
		}
	}
	l.current = nil
	if s.head != nil {
		l.current = l.cursors[len(l.cursors)-1]
		l.home = s.head.path
	}
	if s.failure == nil || l.failure == nil || isAbsent(s.failure) != isAbsent(l.failure) {
		l.absence = absence{since: time.Now()}
	}
	l.failure = s.failure
	l.known = s.known
	l.cleared = s.cleared
	l.waiting = s.waiting
	l.starting = false
	l.disturbed = false
	if moved || len(s.gaps) > 0 {
		l.set.report(l, news{gaps: s.gaps})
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

// position returns what a later watch needs in order to go on from here.
func (l *log) position() state.Position {
	p := state.Position{Known: l.known, Vacant: l.current == nil && len(l.cursors) > 0}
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
