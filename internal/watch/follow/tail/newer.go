package tail

import "slices"

// addNewer takes up the rotations that came and went unseen (rule 3). last is
// the cursor that was at the path, if there was one, in the place where it goes on.
func (s *survey) addNewer(last *cursor) {
	wasEmpty := last == nil || last.isBlank()
	switch {
	case s.hasProvenAnchor() && (wasEmpty || s.anchor.id == last.FileID):
		s.addRotations(s.afterAnchor(), true)
	case wasEmpty:
		s.addRotations(s.firstRotations(), false)
	}
}

func (s *survey) afterAnchor() []*sibling {
	newer := s.siblingsWhere(func(sib *sibling) bool { return sib.follows(s.anchor) && s.mayBeRotation(sib) })
	if s.isInPlace() {
		return s.withoutPending(newer)
	}
	return newer
}

// firstRotations returns the new siblings of a log that was empty and has no
// proven anchor, if they are all of one series. They may as well be other workers' logs.
func (s *survey) firstRotations() []*sibling {
	l := s.log
	named := s.siblingsWhere(func(sib *sibling) bool { return sib.series != "" && !s.isFollowed(sib) && s.mayBeRotation(sib) })
	named = s.withoutPending(named)
	neverExisted := s.head == nil && !l.HasFiles()
	if neverExisted || len(named) == 0 || named[0].series != named[len(named)-1].series {
		return nil
	}
	hadRotation := slices.ContainsFunc(l.cursors, func(c *cursor) bool { return c != l.current && !c.Unproven })
	if hadRotation && s.anchor == nil {
		s.gaps = append(s.gaps, "the last known rotation of "+l.Label+" is gone")
	}
	return named
}

// withoutPending drops the last copies if they have not had their truncation yet.
func (s *survey) withoutPending(copies []*sibling) []*sibling {
	for len(copies) > 0 && s.repeatsHead(copies[len(copies)-1]) {
		copies = copies[:len(copies)-1]
	}
	return copies
}

// addRotations has siblings read from their start.
func (s *survey) addRotations(rotations []*sibling, proven bool) {
	// If an empty log's own file has gone and a compressed one has come, that is where it went.
	if s.lost && len(rotations) > 0 && IsCompressed(rotations[0].path) {
		s.lost = false
		proven = true
	}
	for _, sib := range rotations {
		c := newCursor()
		c.Unproven = !proven
		if s.isInPlace() {
			c.Copy = true
			c.Modified = s.log.current.Modified
		}
		s.place(c, sib)
		s.newFiles++
	}
}
