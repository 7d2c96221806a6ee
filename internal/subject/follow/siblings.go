package follow

import (
	"path/filepath"
	"slices"
	"time"

	"evt/internal/state"
)

// readMissed takes up the generations that came and went unseen. There can be
// some only if the followed text has left its path, or evt was blind.
func (s *survey) readMissed(t *trail) {
	anchored := len(s.generations) > 0 || len(s.past) == 0 || slices.ContainsFunc(s.siblings, func(c *candidate) bool { return c.known != nil })
	missed := slices.DeleteFunc(slices.Concat(t.series...), func(c *candidate) bool { return !s.mayBeMissed(t, c) })
	for _, c := range missed {
		// Nothing but a rotation compresses a file beside a log that has just been emptied or replaced.
		if c.compressed() && t.blind() && (t.left || s.emptied()) {
			s.prove(c)
		}
	}
	explained := t.found || slices.ContainsFunc(missed, func(c *candidate) bool { return s.proven[c.shape] && s.end(c).Offset > 0 })
	before := len(s.generations)
	for _, c := range missed {
		besideCopy := t.copy != nil && t.copy.shape == c.shape
		switch {
		case s.proven[c.shape] || besideCopy:
			// What was missed came after the followed text.
			s.readAnew(t, c, s.proven[c.shape] && (!besideCopy || olderFirst(t.copy, c) < 0))
		case explained && c.size > 0:
			s.gaps = append(s.gaps, c.path+" appeared as "+s.label+" was rotated, and is not read")
		case !explained && !s.follow.names(c.path):
			s.readAnew(t, c, false)
		}
	}
	// With none of the earlier files left, some of the later ones may be gone as well.
	overrun := len(s.generations) > before && !anchored
	if t.blind() && (overrun || !explained && t.left || len(t.series) == 0 && s.resumed && !t.left && s.emptied()) {
		s.noteReplaced()
	}
}

func (s *survey) mayBeMissed(t *trail, c *candidate) bool {
	switch {
	case c.taken || !s.isNew(c):
		return false
	case c.size == 0:
		// An empty file matters if a writer may have stayed on it, but not if it may be a copy that was just begun.
		renamed := s.ageOf(c) == older || s.ageOf(c) == sameAge && (s.head.size == 0 || s.isWhole(t, c))
		return t.replaced && renamed && (t.left || s.familiar[c.shape])
	}
	return t.left || t.blind() && (s.truncatedAfter(c) || s.current == nil && s.familiar[c.shape])
}

func (s *survey) readAnew(t *trail, c *candidate, proven bool) {
	mark := state.Mark{Unproven: !proven}
	if !s.isWhole(t, c) || c.compressed() {
		mark.Copy = !t.replaced || s.ageOf(c) != older
		mark.MayGrow = t.replaced && s.ageOf(c) == sameAge
	}
	if g := s.move(&generation{Mark: mark, active: time.Now()}, c); g != nil {
		s.generations = append(s.generations, g)
	} else {
		s.gaps = append(s.gaps, c.problem())
		s.pass(c, state.Mark{})
	}
}

// passRest makes past files of the siblings that are left. An empty one stays
// new: it may be a copy that has just been begun.
func (s *survey) passRest(t *trail) {
	for _, c := range s.siblings {
		if c.taken || c.known == nil && c.size == 0 {
			continue
		}
		role := state.Mark{Twin: s.isTwin(t, c), Own: c.repeats && s.proven[c.shape] || c.known != nil && c.known.Own}
		if c.known != nil {
			role.Stranger = c.known.Stranger
		}
		// What seemed a backup may have gone its own way since.
		if c.known == nil || c.known.Twin && c.changed() && !role.Own && !t.left {
			role.Stranger = !c.repeats && (c.compressed() || !s.isRecent(c) || !s.continues(s.head, c))
		}
		s.pass(c, role)
	}
}

// isTwin reports a sibling that agrees with the file at the path as far as both go, and so may
// be the copy that a truncation is about to follow. A compressed one is not unpacked for this.
func (s *survey) isTwin(t *trail, c *candidate) bool {
	switch {
	case c.known != nil && !c.changed():
		return c.known.Twin && !t.left
	case c.compressed() && c.text == nil:
		return s.isRecent(c)
	}
	return s.continues(s.head, c) || s.head != nil && !c.repeats && s.continues(c, s.head)
}

// changed reports a past file that has been written to since.
func (c *candidate) changed() bool {
	return !c.compressed() && (c.size != c.known.Offset || c.modified != c.known.Modified)
}

// pass adds a sibling to the past files, with the flags of role.
func (s *survey) pass(c *candidate, role state.Mark) {
	if !c.compressed() {
		end := s.end(c)
		role.Offset, role.Head, role.Tail = end.Offset, end.Head, end.Tail
	}
	role.FileID, role.Dir, role.Modified = c.FileID, filepath.Dir(c.path), c.modified
	s.passed = append(s.passed, role)
}
