package follow

import (
	"slices"
)

// trace applies the rules in the package's comment.
func (s *survey) trace() {
	l := s.log
	for i, c := range l.cursors {
		if c != l.current && !l.mayForget(i) {
			s.traceEarlier(new(*c))
		}
	}
	switch {
	case l.starting:
		// Nothing is read, but the watch may have begun between a copy and its truncation.
		s.copiesFor(newCursor())
	case l.current == nil:
		s.traceCurrent(newCursor())
	default:
		s.traceCurrent(new(*l.current))
	}
	s.placeHead()
	s.accountForRest()
}

// mayForget reports an old rotation that no followed path could take for new.
func (l *log) mayForget(index int) bool {
	c := l.cursors[index]
	isOld := c.Finished && c.path != "" && index < len(l.cursors)-maxCursors
	return isOld && (IsCompressed(c.path) || !l.matched && l.set.byHome[c.path] == nil)
}

// traceEarlier finds a file that had left the path before. It may have been compressed, or cleared away.
func (s *survey) traceEarlier(c *cursor) {
	if s.findByInode(c) || s.findCopy(c) || c.detached {
		s.cursors = append(s.cursors, c)
		return
	}
	s.suspect = true
	if !c.Finished && (c.Offset < c.Size || c.Held > 0 || c.Copy) {
		s.gaps = append(s.gaps, "an earlier file of "+s.log.label+" is gone")
	}
}

// traceCurrent finds the text that was at the path, and the rotations that have come since.
func (s *survey) traceCurrent(c *cursor) {
	inPlace := s.isAtPath(c)
	existed := s.log.current != nil
	if existed && !inPlace {
		s.suspect = true
		if s.findByInode(c) {
			s.cursors = append(s.cursors, c)
			s.readNewer(c)
			return
		}
	}
	atPath := s.pathHolds(c)
	// Even so it may have been copied and truncated, if it was empty or starts again with the same banner.
	seemsWhole := inPlace && atPath
	copies := s.copiesFor(c)
	if seemsWhole && s.head.modified == c.Modified {
		// The log has lain untouched, so no truncation has followed a later file.
		copies = slices.DeleteFunc(copies, func(sib *sibling) bool { return sib.modified > c.Modified })
	}
	s.suspect = s.suspect || len(copies) > 0
	first, proven := s.pickCopy(c, copies, seemsWhole)
	switch {
	case first != nil:
		s.goOnIn(c, first, proven)
	case atPath:
		s.lost = s.wasEmptiedUnseen(c)
		c.detached = false
		c.moveTo(s.head)
		s.cursors = append(s.cursors, c)
	case c.detached:
		s.cursors = append(s.cursors, c)
	default:
		s.lost = existed
	}
}

// pathHolds reports that the file at the path has a cursor's bytes. That may be a
// replacement which starts with all of the old text, as rsync makes.
func (s *survey) pathHolds(c *cursor) bool {
	switch {
	case s.head == nil || !s.head.holds(c.Mark):
		return false
	case c.isBlank():
		return s.isAtPath(c)
	case c.detached:
		return s.head.holds(c.text.markAt(c.Size))
	}
	return true
}

// copiesFor returns the new siblings that hold a cursor's bytes. It leaves out those
// whose whole text is still at the path, since no truncation has followed them.
func (s *survey) copiesFor(c *cursor) (copies []*sibling) {
	stays := s.isAtPath(c) && s.head.holds(c.Mark)
	for _, sib := range slices.Backward(s.siblings) {
		// Compression keeps a file's time, which may be older than that of other siblings.
		mayBeOlder := !stays && !c.isBlank() && IsCompressed(sib.path)
		isCandidate := s.isNew(sib) || mayBeOlder && !sib.claimed && sib.modified >= c.Modified
		if !isCandidate || s.log.starting && IsCompressed(sib.path) {
			continue
		}
		isNewest := len(copies) == 0 || !copies[0].follows(sib)
		sib.repeats = isNewest && !s.mayBePacked(c, sib) && s.test(sib, s.isStartOfHead)
		if !sib.repeats && s.test(sib, c.isIn) {
			copies = slices.Insert(copies, 0, sib)
		}
		// One that cannot be read, such as a.1.xz, may be a copy too.
		if sib.err != nil && c.isBlank() && !s.log.starting {
			s.suspect = true
		}
	}
	return copies
}

// mayBePacked reports a compressed sibling of a log whose own file is gone.
func (s *survey) mayBePacked(c *cursor, sib *sibling) bool {
	return s.log.current != nil && !s.isAtPath(c) && IsCompressed(sib.path)
}

// isStartOfHead holds for an empty file too, which may be a copy that was just begun,
// unless it is compressed or the path had no file to copy.
func (s *survey) isStartOfHead(text *file) bool {
	mayBeBegun := !text.unpacked && !s.log.isVacant()
	return s.head != nil && s.head.holds(text.markAt(text.size)) && (text.size > 0 || mayBeBegun)
}

// pickCopy returns the copy in which a cursor goes on, or nil if that is not clear.
func (s *survey) pickCopy(c *cursor, copies []*sibling, seemsWhole bool) (first *sibling, proven bool) {
	if i := slices.IndexFunc(copies, func(sib *sibling) bool { return sib.follows(s.rotation) }); i >= 0 {
		return copies[i], true
	}
	if !c.isBlank() {
		if len(copies) != 1 || seemsWhole {
			return nil, false
		}
		return copies[0], true
	}
	// Every file holds the bytes of an empty log. This is its first rotation, or another worker's log.
	copies = slices.DeleteFunc(copies, func(sib *sibling) bool { return sib.series == "" || s.log.set.byHome[sib.path] != nil })
	if len(copies) == 0 || copies[0].series != copies[len(copies)-1].series || s.head == nil && s.log.current == nil {
		return nil, false
	}
	// If its own file has gone and a compressed one has come, that is where it went.
	return copies[0], s.mayBePacked(c, copies[0])
}

// goOnIn moves the cursor of the text that was at the path into its copy, and takes up the rotations after that.
func (s *survey) goOnIn(c *cursor, first *sibling, proven bool) {
	l := s.log
	hadRotation := slices.ContainsFunc(l.cursors, func(c *cursor) bool { return c != l.current && !c.Unproven })
	if c.isBlank() && hadRotation && s.rotation == nil {
		s.gaps = append(s.gaps, "the last known rotation of "+l.label+" is gone")
	}
	if c.isBlank() && c.detached {
		// A writer may still be on the deleted file, whatever the copy has.
		s.cursors = append(s.cursors, c)
		c = newCursor()
	}
	c.Copy = s.isAtPath(c)
	c.Unproven = !proven
	if !s.moveInto(c, first) {
		s.lost = true
		return
	}
	s.cursors = append(s.cursors, c)
	s.readNewer(c)
}

// readNewer takes up the rotations after a cursor's file, which came and went unseen.
func (s *survey) readNewer(after *cursor) {
	i := slices.IndexFunc(s.siblings, func(sib *sibling) bool { return sib.inode == after.inode })
	for _, sib := range s.siblings {
		if i < 0 || !sib.follows(s.siblings[i]) || sib.claimed || sib.repeats || sib.modified < s.known {
			continue
		}
		c := newCursor()
		c.Copy = after.Copy
		c.Modified = after.Modified
		c.Unproven = after.Unproven
		if s.moveInto(c, sib) {
			s.cursors = append(s.cursors, c)
		}
	}
}

// wasEmptiedUnseen reports an empty log that was written to between two watches, and is empty again with no copy.
func (s *survey) wasEmptiedUnseen(c *cursor) bool {
	stored := c.path == "" && c.Modified != 0
	return stored && s.head.size == 0 && s.head.modified > c.Modified && !slices.ContainsFunc(s.siblings, s.isNew)
}

// placeHead makes the last cursor that of the file at the path.
func (s *survey) placeHead() {
	if s.head == nil {
		return
	}
	c := newCursor()
	// It may be an earlier file, as when a symlink is pointed back.
	for _, found := range s.cursors {
		if s.isAtPath(found) {
			c = found
		}
	}
	s.cursors = slices.DeleteFunc(s.cursors, s.isAtPath)
	c.Finished = false
	c.moveTo(s.head)
	s.cursors = append(s.cursors, c)
}
