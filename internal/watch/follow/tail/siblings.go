package tail

import (
	"math"
	"slices"
	"time"
)

// maxCopyTime is how long a copy of a log may wait for the truncation that makes it a rotation.
const maxCopyTime = 10 * time.Second

func (s *survey) siblingsWhere(fits func(*sibling) bool) []*sibling {
	return slices.DeleteFunc(slices.Clone(s.siblings), func(sib *sibling) bool { return !fits(sib) })
}

// isNew reports a sibling that has come or changed since the last survey. Quick
// rotations can have the same time, and there the name tells.
func (s *survey) isNew(sib *sibling) bool {
	isLater := sib.modified > s.known || sib.modified == s.known && sib.follows(s.anchor)
	return isLater && !sib.claimed && !s.isMisdated(sib)
}

// mayBeRotation reports a new sibling, unless it is later than a log that has lain untouched, which no truncation has followed.
func (s *survey) mayBeRotation(sib *sibling) bool {
	// The time alone does not show that, since the log may have been truncated after it was taken.
	isUntouched := s.isInPlace() && s.current != nil && s.head.modified == s.log.current.Modified
	return s.isNew(sib) && (!isUntouched || sib.modified <= s.head.modified)
}

// isMisdated reports a time in the future, by both this machine's clock and the log's. No rotation would ever count as later.
func (s *survey) isMisdated(sib *sibling) bool {
	limit := sib.modified - int64(clockSlack)
	return limit > time.Now().UnixNano() && (s.head == nil || limit > s.head.modified)
}

func (s *survey) isFollowed(sib *sibling) bool { return s.log.set.byHome[sib.path] != nil }

// repeatsHead reports a sibling whose whole text is still at the path: a backup, or a copy that
// no truncation has followed yet. An empty file may be a copy that was just begun, unless it is compressed.
func (s *survey) repeatsHead(sib *sibling) bool {
	return s.head != nil && sib.test(func(f *file) bool {
		return s.head.startsWith(f) && (f.size > 0 || !IsCompressed(f.path))
	})
}

// isPending reports a copy that a truncation may be about to follow. It may as well be a
// backup, or worker-1.log with the same banner as worker.log, so it is not awaited for long.
func (s *survey) isPending(sib *sibling) bool {
	isRecent := time.Since(time.Unix(0, sib.modified)).Abs() < maxCopyTime
	mayWait := !s.log.set.Ending && (!s.log.starting || !s.isFollowed(sib))
	return isRecent && mayWait && s.isNew(sib) && s.repeatsHead(sib)
}

// isOvertaken reports a copy that was pending while the log was read past its end, as when a busy log is copied and truncated.
func (s *survey) isOvertaken(sib *sibling) bool {
	last := s.log.current
	if !s.lost || last.isBlank() {
		return false
	}
	hasNewText := s.isNew(sib) && sib.size > 0
	predatesLastRead := sib.modified <= last.Modified
	return hasNewText && predatesLastRead
}

// passOver gives a sibling a cursor at its end, so that no pattern has its text read again.
func (s *survey) passOver(sib *sibling) {
	sib.test(func(f *file) bool {
		c := cursorAt(f.end())
		c.Finished = true
		return s.place(c, sib)
	})
}

// isDoubtful reports a sibling that is not read, but may have text of the log.
func (s *survey) isDoubtful(sib *sibling) bool {
	if s.log.starting || !s.isNew(sib) || sib.series == "" && !s.lost {
		return false
	}
	mayHaveText := s.moved || s.mayBeRotation(sib) && s.mayBeCopy(sib)
	isEmpty := func(f *file) bool { return f.size == 0 }
	return mayHaveText && !s.repeatsHead(sib) && !sib.test(isEmpty)
}

// mayBeCopy reports a sibling that may have been copied from a log which seems whole. A truncation
// does not show if the log was empty, or starts again with the same banner.
func (s *survey) mayBeCopy(sib *sibling) bool {
	last := s.log.current
	wasEmpty := last == nil || last.isBlank()
	isLaterInSeries := sib.follows(s.anchor)
	return wasEmpty || isLaterInSeries || sib.test(last.isIn)
}

// accountForRest passes over the siblings that have no cursor. If some of the log's text may be in them, that is a gap (rule 4).
func (s *survey) accountForRest() {
	var doubtful []*sibling
	var newest int64
	// A pending copy must stay new.
	limit := int64(math.MaxInt64)
	for _, sib := range s.siblings {
		isPending := s.isPending(sib)
		switch {
		case isPending && sib.size > 0:
			limit = min(limit, sib.modified-1)
		case isPending:
		case s.isOvertaken(sib):
			doubtful = append(doubtful, sib)
			s.passOver(sib)
		case s.isFollowed(sib):
			s.clear(sib)
		case s.isDoubtful(sib):
			doubtful = append(doubtful, sib)
		}
		if !isPending && !s.isMisdated(sib) {
			newest = max(newest, sib.modified)
		}
	}
	s.known = max(s.known, min(newest, limit))
	if len(doubtful) > 0 {
		// They must not count as new again, even by a tie.
		s.known = max(s.known, newest+1)
	}
	s.noteGap(doubtful)
}

// clear leaves a sibling to the log that has its path.
func (s *survey) clear(sib *sibling) {
	if s.cleared == nil {
		s.cleared = map[inode]bool{}
	}
	s.cleared[sib.inode] = true
	if s.hasProvenAnchor() && sib.series == s.anchor.series {
		s.log.set.byHome[sib.path].isRotation = true
	}
}

func (s *survey) noteGap(doubtful []*sibling) {
	label := s.log.Label
	switch {
	case s.lost && len(doubtful) > 0:
		s.gaps = append(s.gaps, label+" was replaced, truncated or deleted, and nothing proves that it goes on in "+names(doubtful))
	case s.lost:
		s.gaps = append(s.gaps, label+" was replaced, truncated or deleted")
	case len(doubtful) > 0:
		s.gaps = append(s.gaps, "did not read "+names(doubtful)+", which may be a rotation of "+label)
	}
}
