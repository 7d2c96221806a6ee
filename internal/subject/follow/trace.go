package follow

import (
	"slices"
	"time"
)

// maxCopyTime is how long a copy of a log may wait for the truncation that makes it a rotation.
const maxCopyTime = 10 * time.Second

// findings are what a survey makes of the files. The fields that a log has too mean the same.
type findings struct {
	cursors []*cursor
	known   int64
	cleared []inode
	gaps    []string
	// lastClaimed is the newest sibling that has a cursor, and rotation the newest that is proven to have had the log's text.
	lastClaimed, rotation *sibling
	// eventful says that there is more to the survey than a file that grew.
	eventful bool
	// suspect says that a new sibling may have text of the log, and lost that it is not known where that went.
	suspect, lost bool
}

// trace applies the rules in the package's comment.
func (s *survey) trace() {
	l := s.log
	for i, c := range l.cursors {
		// An old rotation is forgotten, unless a followed path could then take it for new.
		mayBeFollowed := !IsCompressed(c.path) && (l.matched || l.set.byHome[c.path] != nil)
		if c != l.current && (!c.Finished || i >= len(l.cursors)-maxCursors || mayBeFollowed || c.path == "") {
			s.traceEarlier(new(*c))
		}
	}
	switch {
	case l.starting:
		s.copiesFor(newCursor())
	case l.current == nil:
		s.traceCurrent(newCursor())
	default:
		s.traceCurrent(new(*l.current))
	}
	s.placeHead()
	s.accountForRest()
}

// traceEarlier finds a file that had left the path before. It may have been compressed, or cleared away.
func (s *survey) traceEarlier(c *cursor) {
	// A symlink may have been pointed back at it.
	isBack := !c.Finished && !c.Copy && s.isAtPath(c) && s.head.holds(c.Mark)
	if isBack || s.findByInode(c) || s.findCopy(c) || c.detached {
		s.cursors = append(s.cursors, c)
		return
	}
	s.eventful = true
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
		s.eventful = true
		s.suspect = true
		if s.findByInode(c) {
			s.cursors = append(s.cursors, c)
			s.readNewer(c)
			return
		}
	}
	// A replacement that starts with the same bytes, as rsync makes, is the same text.
	atPath := s.head != nil && (inPlace || !c.isBlank()) && s.head.holds(c.Mark) && (!c.detached || s.head.holds(c.text.markAt(c.Size)))
	// Even so it may have been copied and truncated, if it was empty or starts again with the same banner.
	seemsWhole := inPlace && atPath
	copies := s.copiesFor(c)
	if seemsWhole && s.head.modified == c.Modified {
		// The log has lain untouched, so no truncation has followed a later file.
		copies = slices.DeleteFunc(copies, func(sib *sibling) bool { return sib.modified > c.Modified })
	}
	s.suspect = s.suspect || len(copies) > 0
	s.eventful = s.eventful || s.suspect || existed && !atPath || (existed || !s.log.matched) && c.isBlank() && s.headEnd.Offset > 0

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

// copiesFor returns the new siblings that hold a cursor's bytes. It leaves out those
// whose whole text is still at the path, since no truncation has followed them.
func (s *survey) copiesFor(c *cursor) (copies []*sibling) {
	replaced := s.log.current != nil && !s.isAtPath(c)
	for _, sib := range slices.Backward(s.siblings) {
		compressed := IsCompressed(sib.path)
		// Compression keeps a file's time, which may be older than that of other siblings.
		wasReplaced := replaced && compressed && !c.isBlank() && !sib.claimed && sib.modified >= c.Modified
		if !s.isNew(sib) && !wasReplaced || s.log.starting && compressed {
			continue
		}
		s.eventful = true
		hasNewer := len(copies) > 0 && sib.series != "" && copies[0].series == sib.series
		sib.repeats = s.head != nil && !hasNewer && !(replaced && compressed) && s.test(sib, func(text *file) bool {
			return s.head.holds(text.markAt(text.size)) && (text.size > 0 || !compressed)
		})
		if !sib.repeats && s.test(sib, c.isIn) {
			copies = slices.Insert(copies, 0, sib)
		}
		// One that cannot be read, such as a.1.xz, may be a copy too.
		s.suspect = s.suspect || sib.err != nil && c.isBlank() && !s.log.starting
	}
	return copies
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
	// If its own file is gone and there is a compressed one instead, it is the rotation.
	return copies[0], s.log.current != nil && !s.isAtPath(c) && IsCompressed(copies[0].path)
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
		s.raced = true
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
	if i := slices.IndexFunc(s.cursors, s.isAtPath); i >= 0 {
		c = s.cursors[i]
		s.cursors = slices.Delete(s.cursors, i, i+1)
	}
	c.moveTo(s.head)
	s.cursors = append(s.cursors, c)
}

// accountForRest passes over the siblings that are left. If some of the log's text may be in them, it notes a gap.
func (s *survey) accountForRest() {
	l := s.log
	var doubtful []*sibling
	var newest int64
	awaited := time.Now().Add(maxCopyTime).UnixNano()
	for _, sib := range s.siblings {
		followed := l.set.byHome[sib.path] != nil
		// A truncation may be about to make this a rotation. It may as well be a backup,
		// or worker-1.log with the same banner as worker.log, so it is not awaited for long.
		pending := sib.repeats && !l.set.ending && time.Since(time.Unix(0, sib.modified)).Abs() < maxCopyTime && !(l.starting && followed)
		switch {
		case pending && sib.size > 0:
			awaited = min(awaited, sib.modified)
		case pending:
		case followed:
			s.cleared = append(s.cleared, sib.inode)
		case s.isNew(sib) && !sib.repeats && sib.size > 0 && (s.lost || s.suspect && sib.series != ""):
			doubtful = append(doubtful, sib)
		}
		if !pending && !s.isMisdated(sib) {
			newest = max(newest, sib.modified)
		}
	}
	s.known = max(s.known, min(newest, awaited-1))
	s.eventful = s.eventful || s.known != l.known
	switch {
	case s.lost && len(doubtful) > 0:
		s.gaps = append(s.gaps, l.label+" was replaced, truncated or deleted, and nothing proves that it goes on in "+names(doubtful))
	case s.lost:
		s.gaps = append(s.gaps, l.label+" was replaced, truncated or deleted")
	case len(doubtful) > 0:
		s.gaps = append(s.gaps, "did not read "+names(doubtful)+", which may be a rotation of "+l.label)
	}
	if len(doubtful) > 0 {
		// They must not count as new again, even by a tie.
		s.known = max(s.known, newest+1)
	}
}

// isNew reports a sibling that has come or changed since the last survey. Quick
// rotations can have the same time, and there the name tells.
func (s *survey) isNew(sib *sibling) bool {
	isLater := sib.modified > s.known || sib.modified == s.known && sib.follows(s.lastClaimed)
	return isLater && !sib.claimed && !s.isMisdated(sib)
}

// isMisdated reports a time in the future, by both this machine's clock and the log's. No rotation would ever count as later.
func (s *survey) isMisdated(sib *sibling) bool {
	limit := sib.modified - int64(clockSlack)
	return limit > time.Now().UnixNano() && (s.head == nil || limit > s.head.modified)
}
