package follow

import (
	"os"
	"path/filepath"
	"slices"

	"evt/internal/state"
)

// A survey is a log's files as of one moment. It works on copies of the cursors,
// which the log takes over only if no file was renamed or truncated meanwhile.
type survey struct {
	layout
	log *log
	// head is the file at the path, if the log may read it. Otherwise failure or waiting may say why.
	head    *file
	headEnd state.Mark
	// siblings is in the order of olderFirst.
	siblings []*sibling

	// lastClaimed is the newest sibling that has a cursor, and rotation the newest that is proven to have had the log's text.
	lastClaimed, rotation *sibling
	// suspect says that a new sibling may have text of the log, and lost that it is not known where that went.
	suspect, lost bool
	gaps          []string
}

// A sibling is a file beside the log, with a related name.
type sibling struct {
	fileInfo
	// series is empty unless its name is that of a rotation.
	series string
	// claimed says that a cursor, of this log or another, is in it.
	claimed bool
	// repeats says that the file at the path starts with all of its text.
	repeats bool
	// unpacked is kept for the length of the survey, and err is why there is no text.
	unpacked *file
	err      error
}

func (l *log) newSurvey() *survey {
	s := &survey{log: l, siblings: l.listSiblings()}
	s.known = l.known
	for _, sib := range s.siblings {
		other := l.set.byHome[sib.path]
		sib.claimed = l.set.isOthers(sib.inode, l) || other != nil && other.reads(sib.inode)
		if other != nil {
			other.parent = l
		}
	}
	head, err := openFile(l.path)
	switch {
	case err != nil:
		s.failure = err
	case l.set.isOthers(head.inode, l):
	case l.parent == nil || l.reads(head.inode) || slices.Contains(l.parent.cleared, head.inode):
		s.head = head
	default:
		s.waiting = true
	}
	if s.head == nil {
		head.close()
		return s
	}
	head.path = l.home
	if l.current == nil || l.current.inode != head.inode {
		head.path = realPath(l.path)
	}
	s.headEnd = head.markAt(head.size)
	// With a link, the log's own file is among its siblings.
	for _, sib := range s.siblings {
		sib.claimed = sib.claimed || sib.inode == head.inode
	}
	return s
}

// listSiblings returns the files that may be copies or rotations of the log. One that
// has gone since the folder was listed has no inode.
func (l *log) listSiblings() (siblings []*sibling) {
	dir := l.set.folder(filepath.Dir(l.home))
	base := filepath.Base(l.home)
	for _, name := range relatedNames(dir.names, base) {
		sib := &sibling{fileInfo: fileInfo{path: filepath.Join(dir.path, name)}, series: seriesOf(name, base)}
		// Until a.1 is gone, a.1.gz may be half written.
		_, hasOriginal := slices.BinarySearch(dir.names, uncompressed(name))
		// On macOS, closing a descriptor of app.log.state.lock would give up its lock.
		if IsCompressed(name) && hasOriginal || l.set.isState(sib.path) || sib.series == "" && l.set.byHome[sib.path] != nil {
			continue
		}
		if info, err := os.Stat(sib.path); err == nil {
			sib.fileInfo = infoOf(sib.path, info)
		}
		siblings = append(siblings, sib)
	}
	slices.SortFunc(siblings, olderFirst)
	return siblings
}

// test reports whether a sibling's text can be read, and passes check.
func (s *survey) test(sib *sibling, check func(*file) bool) bool {
	if sib.unpacked != nil {
		return check(sib.unpacked)
	}
	if sib.err != nil || sib.inode.number == 0 {
		return false
	}
	text, err := reopen(sib.path, sib.inode)
	if err != nil {
		sib.err = err
		return false
	}
	if text.unpacked {
		sib.unpacked = text
	} else {
		defer text.close()
	}
	return check(text)
}

// isRoutine reports a log that has at most grown, which spares a large folder the check of isStable.
// An empty log's first bytes are not routine: they are its own only if no copy has just come.
func (s *survey) isRoutine() bool {
	l := s.log
	hasFirstBytes := l.current != nil && l.current.isBlank() && s.headEnd.Offset > 0
	if hasFirstBytes || len(s.gaps) > 0 || s.known != l.known || slices.ContainsFunc(s.siblings, s.isNew) {
		return false
	}
	// Thousands of logs can be taken up at once.
	isFirst := len(l.cursors) == 0 && (l.starting || l.matched)
	sameVacancy := (l.current == nil) == (s.head == nil)
	return isFirst || sameVacancy && slices.EqualFunc(l.cursors, s.cursors, func(a, b *cursor) bool {
		return a.FileID == b.FileID && a.isBlank() == b.isBlank()
	})
}

// isStable reports that the files are still those that were looked at.
func (s *survey) isStable() bool {
	l := s.log
	l.set.folder(filepath.Dir(l.home)).refresh()
	sameFile := func(a, b *sibling) bool {
		return a.path == b.path && a.inode == b.inode && (a.size == 0) == (b.size == 0)
	}
	if !slices.EqualFunc(s.siblings, l.listSiblings(), sameFile) {
		return false
	}
	now, err := openFile(l.path)
	defer now.close()
	if s.head == nil || err != nil {
		return (s.failure == nil) == (err == nil)
	}
	writtenAndEmptied := now.size == 0 && now.modified != s.head.modified
	return now.id == s.head.id && now.holds(s.headEnd) && !writtenAndEmptied
}

func (s *survey) close() {
	s.head.close()
	for _, sib := range s.siblings {
		if !isOpenIn(s.log.cursors, sib.unpacked) {
			sib.unpacked.close()
		}
	}
}
