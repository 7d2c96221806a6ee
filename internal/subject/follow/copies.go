package follow

import (
	"slices"

	"evt/internal/state"
)

// smallPacked is the size up to which it costs nothing to unpack a file to be sure of it.
const smallPacked = 64 << 10

// firstUnknown returns the oldest sibling that is not accounted for, and fits.
func (s *survey) firstUnknown(fits func(*candidate) bool) *candidate {
	for _, c := range s.siblings {
		if !c.taken && c.known == nil && fits(c) {
			return c
		}
	}
	return nil
}

// recognisePast knows past files again that were compressed, or copied elsewhere and overwritten.
func (s *survey) recognisePast() {
	for i, m := range s.past {
		if m.Offset == 0 || slices.ContainsFunc(s.siblings, func(c *candidate) bool { return c.known == &s.past[i] }) {
			continue
		}
		overwritten := slices.ContainsFunc(s.siblings, func(c *candidate) bool { return c.FileID == m.FileID })
		if c := s.firstUnknown(func(c *candidate) bool {
			if c.compressed() && c.modified == m.Modified && c.size > smallPacked {
				// Compression keeps a file's time, which spares the unpacking.
				return true
			}
			return (c.compressed() || overwritten) && c.modified >= m.Modified && s.holds(c, m) && s.end(c).Offset == m.Offset
		}); c != nil {
			c.known = &s.past[i]
		}
	}
}

// inPacked returns a generation whose own file is kept, unless that is deleted
// or nil: then it may have been compressed. The result is nil if it is nowhere.
func (s *survey) inPacked(g, kept *generation) *generation {
	if kept != nil && (!kept.deleted || kept.standIn != state.FileID{}) {
		return kept
	}
	wanted := textOf(g, kept)
	c := s.firstUnknown(func(c *candidate) bool {
		// An empty file is known by its time alone.
		return c.compressed() && (wanted.Offset > 0 && s.holds(c, wanted) || wanted.Offset == 0 && c.modified == wanted.Modified && s.end(c).Offset == 0)
	})
	if c == nil {
		return kept
	}
	return s.inCopy(g, kept, c)
}

// textOf returns the most that is known of a generation's text. kept is nil if its file is gone.
func textOf(g, kept *generation) state.Mark {
	if kept != nil && kept.deleted {
		return kept.file.end()
	}
	return g.proof()
}

// inCopy returns a generation that goes on in a copy. A deleted file that is
// open and has no less is still read, for a writer that stays on it.
func (s *survey) inCopy(g, kept *generation, c *candidate) *generation {
	if kept == nil || !kept.deleted || s.end(c).Offset > kept.seen.size {
		return s.move(g, c)
	}
	s.take(c, g)
	s.pass(c, state.Mark{Own: !g.Unproven})
	kept.standIn = c.FileID
	return kept
}
