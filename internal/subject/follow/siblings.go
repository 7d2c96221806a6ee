package follow

import (
	"path/filepath"
	"slices"
	"time"

	"evt/internal/state"
)

// A standing is what a sibling that is no known generation may be.
type standing uint8

const (
	stranger standing = iota
	backup
	// undecided is empty, or a copy with text that is still to be read from the original.
	undecided
	// unproven lines are shown, but decide nothing.
	unproven
	rotation
)

// sortSiblings deals with the siblings that are left. blind says that nothing
// was read at the path, so that no mark could show a rotation.
func (s *survey) sortSiblings(blind bool) {
	anchored, unseen := len(s.past) == 0 || len(s.generations) > 0, 0
	var fresh []*candidate
	for _, c := range s.siblings {
		switch {
		case c.taken:
		case c.known != nil:
			anchored = true
			s.take(c, c.known.Own)
			s.pass(c, state.Mark{Own: c.known.Own, Stranger: c.known.Stranger, Unread: c.known.Unread})
		case s.isNew(c) && (s.rotated || blind || !c.compressed()):
			fresh = append(fresh, c)
		case c.size > 0:
			s.pass(c, state.Mark{Stranger: true, Unread: c.compressed() && c.modified >= s.modified})
		}
	}
	for _, c := range fresh {
		// Nothing but a rotation compresses a file beside a log that has just changed.
		if c.compressed() && (s.rotated && s.current.proof().Offset == 0 || blind && s.head != nil && (c.modified <= s.head.modified || s.touched())) {
			s.shapes[c.shape] = true
		}
	}
	standings := make([]standing, len(fresh))
	for i := range fresh {
		standings[i] = s.standingOf(fresh, i, blind)
	}
	for i, c := range fresh {
		switch standing := standings[i]; {
		case standing == undecided:
			s.undecided = s.undecided || c.size > 0
		case standing == stranger, standing == unproven && s.follow.names(c.path):
			s.pass(c, state.Mark{Stranger: true, Unread: c.compressed()})
		case standing == backup:
			s.pass(c, state.Mark{})
		default:
			mark := state.Mark{Unproven: standing == unproven, Copy: s.current != nil && !s.renamed || s.younger(c)}
			if g := s.move(&generation{Mark: mark, active: time.Now()}, c); g != nil {
				s.generations, unseen = append(s.generations, g), unseen+1
			} else {
				s.gaps = append(s.gaps, c.problem())
				s.pass(c, state.Mark{})
			}
		}
	}
	emptied := s.resumed && s.touched() && s.head.size == 0
	if blind && (unseen > 0 && !anchored || len(fresh) == 0 && emptied) {
		s.gaps = append(s.gaps, s.label+" was truncated")
	}
}

// standingOf judges one of the siblings that are new, and named like rotations.
func (s *survey) standingOf(fresh []*candidate, i int, blind bool) standing {
	c := fresh[i]
	ours := s.shapes[c.shape]
	switch {
	case ours && s.renamed && (s.found || c.size == 0 && !s.younger(c)):
		// Even an empty one may have a writer that has stayed on it.
		return rotation
	case c.size == 0 && (!ours || s.current != nil):
		return undecided
	case c.size > 0 && s.copiesHead(fresh, i, ours && (s.rotated || blind)):
		if s.latest == nil || s.latest.Offset < s.end(c).Offset {
			return undecided
		}
		return backup
	case !s.rotated && !blind:
		return stranger
	case s.rotated && ours:
		return rotation
	case !ours && s.repeats(c, fresh):
		return backup
	case s.rotated && s.found:
		s.gaps = append(s.gaps, c.path+" appeared as "+s.label+" was rotated, and is not read")
		return stranger
	case s.rotated:
		return unproven
	}
	alone := len(s.shapes) == 0 && !slices.ContainsFunc(s.stamps, func(other stamp) bool {
		shape := shapeOf(other.name, filepath.Base(s.home))
		return shape != "" && shape != c.shape
	})
	return s.blindStanding(c, ours, alone)
}

// blindStanding goes by time: a copy is made before its original is emptied or
// replaced. alone says that no sibling has another shape.
func (s *survey) blindStanding(c *candidate, ours, alone bool) standing {
	switch {
	case s.head == nil && ours:
		return rotation
	case s.head == nil:
		return stranger
	}
	switch before := c.modified <= s.head.modified; {
	case ours && (before || c.compressed() || s.current == nil), alone && s.touched() && s.head.size == 0 && c.modified < s.head.modified:
		return rotation
	case before && len(s.shapes) == 0:
		return unproven
	case s.touched() && s.head.size == 0 && !settled(c.modified):
		// A truncation shows in a file's size before it does in its time.
		return undecided
	}
	return stranger
}

// younger marks a copy: a file that was renamed is older than the one that took its name.
func (s *survey) younger(c *candidate) bool {
	return s.head != nil && s.head.Born > 0 && min(c.Born, c.modified) > s.head.Born
}

// touched reports that the file at the path has changed since it was last seen.
func (s *survey) touched() bool {
	return s.current != nil && s.head != nil && s.head.modified > s.modified
}

// copiesHead reports a sibling that is the start of the file at the path, as all
// later ones of its series are too. One that is expected to be a rotation, and is
// older than that file's last line, only happens to start alike.
func (s *survey) copiesHead(fresh []*candidate, i int, expected bool) bool {
	if s.head == nil || expected && fresh[i].modified < s.head.modified {
		return false
	}
	return !slices.ContainsFunc(fresh[i:], func(c *candidate) bool {
		return c.shape == fresh[i].shape && (!s.holds(s.head, s.end(c)) || c.err != nil)
	})
}

// repeats reports a sibling whose text is the start of one that has a better claim.
func (s *survey) repeats(c *candidate, fresh []*candidate) bool {
	end := s.end(c)
	return c.err == nil && slices.ContainsFunc(s.siblings, func(other *candidate) bool {
		proven := s.shapes[other.shape] || slices.ContainsFunc(s.generations, func(g *generation) bool { return g.FileID == other.FileID })
		// Of two series that are both unproven, the one with the later copy is read.
		from, to := slices.Index(fresh, c), slices.Index(fresh, other)
		later := to > from && !slices.ContainsFunc(fresh[from:to], func(between *candidate) bool {
			return between.shape == c.shape && between.modified < other.modified && !s.holds(between, end)
		}) || to >= 0 && other.modified == c.modified && other.size > c.size
		return other.shape != c.shape && (proven || later) && s.holds(other, end)
	})
}
