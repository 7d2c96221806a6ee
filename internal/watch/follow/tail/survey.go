package tail

import (
	"path/filepath"
	"slices"

	"evt/internal/record/state"
	"evt/internal/sys/fsutil"
)

// A survey is a log's files as of one moment. It works on copies of the cursors,
// which the log takes over only if no file was renamed or truncated meanwhile.
type survey struct {
	layout
	log *Log
	// head is the file at the path, if the log may read it. Otherwise failure or waiting may say why.
	head    *sibling
	headEnd state.Mark
	// siblings is in the order of olderFirst.
	siblings []*sibling
	// files has all that may be open.
	files []*file

	// anchor is the newest sibling that has a cursor.
	anchor *sibling
	// moved says that text is not where it was, and lost that it is not known where the head's went.
	moved, lost bool
	gaps        []string
	// newFiles counts the cursors that this survey has added.
	newFiles int
}

// A sibling is a file beside the log, with a related name.
type sibling struct {
	*file
	// series is empty unless its name is that of a rotation.
	series string
	// claimed says that a cursor, of this log or another, is in it, and unproven that this cursor is.
	claimed, unproven bool
}

func (l *Log) newSurvey() *survey {
	s := &survey{log: l}
	s.known = l.known
	// The head comes first, so that the copy before any truncation that it has had is whole in the list.
	s.openHead()
	s.siblings = l.listSiblings()
	for _, sib := range s.siblings {
		if other := l.set.byHome[sib.path]; other != nil {
			other.parent = l
		}
		// With a link, the log's own file is among its siblings.
		isHead := s.head != nil && sib.inode == s.head.inode
		sib.claimed = isHead || sib.modified >= l.known && s.isOthers(sib)
		s.files = append(s.files, sib.file)
	}
	for _, c := range l.cursors {
		s.files = append(s.files, c.file)
	}
	return s
}

func (s *survey) openHead() {
	l := s.log
	head, err := openFile(l.Path)
	s.failure = err
	s.files = append(s.files, head)
	if err != nil {
		return
	}
	if owner, owned := l.set.owners[head.inode]; owned && owner != l {
		return
	}
	hasParent := l.parent != nil && l.set.byHome[l.parent.Home] == l.parent
	s.waiting = hasParent && !l.parent.cleared[head.inode] && !l.reads(head)
	if s.waiting {
		return
	}
	head.path = l.Home
	if l.current == nil || l.current.file.inode != head.inode {
		head.path = fsutil.RealPath(l.Path)
	}
	s.head = &sibling{file: head}
	s.headEnd = head.end()
}

// isOthers reports a sibling that is evt's output, or has the text of another log. A followed
// a.log.1 no longer has that once a copy of a.log has taken its place.
func (s *survey) isOthers(sib *sibling) bool {
	owner, owned := s.log.set.owners[sib.inode]
	if !owned {
		// A log from a stored state may not have found its files yet.
		owner = s.log.set.byHome[sib.path]
	}
	if owner == nil {
		return owned
	}
	return owner != s.log && owner.reads(sib.file)
}

// listSiblings returns the files that may be copies or rotations of the log.
func (l *Log) listSiblings() (siblings []*sibling) {
	dir := l.set.folders.get(filepath.Dir(l.Home))
	base := filepath.Base(l.Home)
	for _, name := range relatedNames(dir.names, base) {
		path := filepath.Join(dir.path, name)
		series := seriesOf(name, base)
		// Until a.1 is gone, a.1.gz may be half written.
		_, hasOriginal := slices.BinarySearch(dir.names, uncompressed(name))
		isUnfinished := hasOriginal && IsCompressed(name)
		isOtherLog := series == "" && l.set.byHome[path] != nil
		if !isUnfinished && !isOtherLog && !l.set.ignores(path) {
			siblings = append(siblings, &sibling{file: statFile(path), series: series})
		}
	}
	slices.SortFunc(siblings, olderFirst)
	return siblings
}

// withID returns the file that has a cursor's FileID, among the siblings or in the folder where it was.
func (s *survey) withID(c *cursor) *sibling {
	if i := slices.IndexFunc(s.siblings, func(sib *sibling) bool { return sib.id == c.FileID }); i >= 0 {
		return s.siblings[i]
	}
	f := statFile(c.file.path)
	if f.id != c.FileID && !c.file.nameless {
		f = statFile(s.log.set.folders.get(c.Dir).pathOf(c.Inode))
	}
	if f.id != c.FileID {
		return nil
	}
	s.files = append(s.files, f)
	return &sibling{file: f}
}

func (s *survey) isAtPath(c *cursor) bool { return s.head != nil && c.FileID == s.head.id }

// isInPlace reports that the path has the same file as before, so any rotations since are copies.
func (s *survey) isInPlace() bool { return s.log.current != nil && s.isAtPath(s.log.current) }

func (s *survey) hasProvenAnchor() bool { return s.anchor != nil && !s.anchor.unproven }

// isRoutine reports a log that has at most grown, which spares a large folder the check of isStable.
// An empty log's first bytes are not routine: they are its own only if no copy has just come.
func (s *survey) isRoutine() bool {
	l := s.log
	if len(s.gaps) > 0 || s.known != l.known || slices.ContainsFunc(s.siblings, s.isNew) {
		return false
	}
	// Thousands of logs can be taken up at once.
	isFirst := !l.HasFiles() && (l.starting || l.Matched) && len(s.cursors) <= 1
	sameFile := func(a, b *cursor) bool { return a.FileID == b.FileID && a.isBlank() == b.isBlank() }
	return isFirst || (l.current == nil) == (s.current == nil) && slices.EqualFunc(l.cursors, s.cursors, sameFile)
}

// isStable reports that the files are still those that were looked at.
func (s *survey) isStable() bool {
	l := s.log
	l.set.folders.get(filepath.Dir(l.Home)).expired = true
	sameFile := func(a, b *sibling) bool { return a.path == b.path && a.id == b.id }
	if !slices.EqualFunc(s.siblings, l.listSiblings(), sameFile) {
		return false
	}
	now, err := openFile(l.Path)
	defer now.close()
	if s.head == nil || err != nil {
		return (s.failure == nil) == (err == nil)
	}
	if s.head.size == 0 {
		// An empty file has no bytes by which a truncation would show, so any change counts.
		return now.id == s.head.id && now.size == 0 && now.modified == s.head.modified
	}
	return now.id == s.head.id && now.size >= s.head.size && now.holds(s.headEnd)
}

// close closes the files in which the log has no cursor.
func (s *survey) close() {
	for _, f := range s.files {
		isUsed := func(c *cursor) bool { return c.file == f }
		if f != nil && f.text != nil && !slices.ContainsFunc(s.log.cursors, isUsed) {
			f.close()
		}
	}
}
