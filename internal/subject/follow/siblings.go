package follow

import (
	"math"
	"time"
)

// maxCopyTime is how long a copy of a log may wait for the truncation that makes it a rotation.
const maxCopyTime = 10 * time.Second

// accountForRest passes over the siblings that are left. If some of the log's text may be in them, it notes a gap.
func (s *survey) accountForRest() {
	l := s.log
	var doubtful []*sibling
	var newest int64
	// A copy that may yet become a rotation must stay new.
	awaited := int64(math.MaxInt64)
	for _, sib := range s.siblings {
		followed := l.set.byHome[sib.path] != nil
		pending := s.mayBecomeRotation(sib, followed)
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
	if len(doubtful) > 0 {
		// They must not count as new again, even by a tie.
		s.known = max(s.known, newest+1)
	}
	s.noteGap(doubtful)
}

// mayBecomeRotation reports a copy of the log's start, which a truncation may be about to follow. It may
// as well be a backup, or worker-1.log with the same banner as worker.log, so it is not awaited for long.
func (s *survey) mayBecomeRotation(sib *sibling, followed bool) bool {
	if !sib.repeats || s.log.set.ending || s.log.starting && followed {
		return false
	}
	return time.Since(time.Unix(0, sib.modified)).Abs() < maxCopyTime
}

func (s *survey) noteGap(doubtful []*sibling) {
	l := s.log
	switch {
	case s.lost && len(doubtful) > 0:
		s.gaps = append(s.gaps, l.label+" was replaced, truncated or deleted, and nothing proves that it goes on in "+names(doubtful))
	case s.lost:
		s.gaps = append(s.gaps, l.label+" was replaced, truncated or deleted")
	case len(doubtful) > 0:
		s.gaps = append(s.gaps, "did not read "+names(doubtful)+", which may be a rotation of "+l.label)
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
