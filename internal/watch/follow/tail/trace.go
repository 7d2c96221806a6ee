package tail

import (
	"path/filepath"
	"slices"
)

// trace applies the rules in the package's comment.
func (s *survey) trace() {
	cursors := s.copyCursors()
	// Inodes come first: a file that is one cursor's own is no other's copy, even with the same banner.
	own := make([]*sibling, len(cursors))
	for i, c := range cursors {
		own[i] = s.findByInode(c)
	}
	var last *cursor
	if s.log.current != nil {
		last = cursors[len(cursors)-1]
	}
	for i, c := range cursors {
		s.goOn(c, own[i], c == last)
	}
	if !s.log.starting {
		s.addNewer(last)
	}
	s.accountForRest()
	if s.head != nil {
		s.placeHead()
	}
}

// copyCursors returns cursors for the survey to move. One is open only if its file
// has left the path and still has its text, so that it is read on (rule 1).
func (s *survey) copyCursors() (cursors []*cursor) {
	for i, original := range s.log.cursors {
		if s.log.mayForget(i) {
			continue
		}
		c := *original
		if c.isOpen() && !s.isAtPath(&c) && c.file.holds(c.Mark) {
			c.file.refresh()
			c.observe()
		} else {
			c.file = &file{path: c.file.path}
		}
		cursors = append(cursors, &c)
	}
	return cursors
}

// findByInode returns a cursor's own file, if that still has its bytes. It may be
// the head, a sibling, or have any other name in the folder where it was.
func (s *survey) findByInode(c *cursor) *sibling {
	if s.isAtPath(c) {
		if s.head.holds(c.Mark) {
			return s.head
		}
		return nil
	}
	sib := s.withID(c)
	if sib == nil {
		return nil
	}
	// This spares unpacking a file at each look.
	unchanged := c.Finished && IsCompressed(sib.path) && sib.modified == c.Modified
	if !c.isOpen() && !unchanged && !sib.test(c.isIn) {
		return nil
	}
	sib.claimed = true
	return sib
}

// findCopy returns the one sibling that has the text of a cursor whose own file has lost it (rule 2).
func (s *survey) findCopy(c *cursor) *sibling {
	if c.isBlank() || c.isOpen() && !c.file.nameless {
		return nil
	}
	copies := s.siblingsWhere(func(sib *sibling) bool {
		// Compression keeps a file's time, which may be older than that of other siblings.
		if IsCompressed(sib.path) {
			return (s.isNew(sib) || !sib.claimed && sib.modified >= c.Modified) && sib.test(c.isCopiedIn)
		}
		return s.isNew(sib) && sib.test(c.isCopiedIn) && !s.repeatsHead(sib)
	})
	if len(copies) == 1 {
		return copies[0]
	}
	// Several have the text if it is only a banner, or there is a backup. Then rule 3 says which is next.
	for _, sib := range copies {
		if s.hasProvenAnchor() && sib.follows(s.anchor) {
			return sib
		}
	}
	return nil
}

// goOn puts a cursor into its own file or else into a copy, and notes what is lost if there is neither.
func (s *survey) goOn(c *cursor, sib *sibling, wasCurrent bool) {
	if sib != nil && sib == s.head {
		s.current = c
		s.lost = wasCurrent && s.wasEmptiedUnseen(c)
		return
	}
	s.moved = s.moved || wasCurrent
	c.Copy = c.Copy || s.isAtPath(c)
	if sib == nil {
		sib = s.findCopy(c)
	}
	switch {
	case sib != nil && s.place(c, sib):
	case wasCurrent && s.headContinues(c):
		s.current = c
	case c.isOpen():
		s.cursors = append(s.cursors, c)
	case wasCurrent && !s.log.isRotation:
		s.lost = true
	default:
		s.moved = true
		if !c.Finished && (c.Offset < c.Size || c.Held > 0 || c.Copy) {
			s.gaps = append(s.gaps, "an earlier file of "+s.log.Label+" is gone")
		}
	}
}

// headContinues reports a replacement that starts with all of a cursor's text, as one from rsync does.
func (s *survey) headContinues(c *cursor) bool {
	return s.head != nil && !c.isBlank() && s.head.holds(c.Mark) && (!c.isOpen() || s.head.startsWith(c.file))
}

// wasEmptiedUnseen reports an empty log that was written to between two watches, and is empty again with no copy.
func (s *survey) wasEmptiedUnseen(c *cursor) bool {
	// 0.1.0 stored no times.
	isStored := c.file.path == "" && c.Modified != 0
	return isStored && s.head.size == 0 && s.head.modified > c.Modified && !slices.ContainsFunc(s.siblings, s.isNew)
}

// place makes a cursor go on in a sibling, and reports whether that can be read.
func (s *survey) place(c *cursor, sib *sibling) bool {
	defer sib.rest()
	if !c.isOpen() && !c.Finished {
		if sib.open() != nil {
			return false
		}
		if sib.size < c.Size {
			s.gaps = append(s.gaps, filepath.Base(sib.path)+" lacks the end that "+s.log.Label+" was seen to have")
		}
	}
	c.moveTo(sib.file)
	s.cursors = append(s.cursors, c)
	sib.claimed = true
	sib.unproven = c.Unproven
	s.anchor = sib
	return true
}

// placeHead makes the last cursor that of the file at the path. It may be an
// earlier file's, as when a symlink is pointed back.
func (s *survey) placeHead() {
	if s.current == nil {
		s.current = newCursor()
		s.newFiles++
	}
	c := s.current
	c.Copy = false
	c.Finished = false
	c.Unproven = false
	c.file = &file{}
	c.moveTo(s.head.file)
	s.cursors = append(s.cursors, c)
}
