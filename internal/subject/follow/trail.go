package follow

import (
	"bytes"
	"slices"

	"evt/internal/state"
)

// A trail is what became of the text that was at the path.
type trail struct {
	// text is the most that is known of it. While that is nothing, evt is blind: no file can be shown to have it.
	text state.Mark
	// replaced says that the path has another file now, or none.
	replaced bool
	// left says that the text is no longer at the path, and found that it is proven to be elsewhere.
	left, found bool
	// renamed is the sibling that had the path, or else copy the one that the text goes on in.
	renamed, copy *candidate
	// series has the siblings that may have text of the log, each text once.
	series []series
}

func (t *trail) blind() bool { return t.text.Offset == 0 }

// trace follows the text that was at the path. own is its generation, as it is in its own file.
func (s *survey) trace(own *generation) *trail {
	g := s.current
	t := &trail{replaced: g == nil || s.head == nil || s.head.FileID != g.FileID}
	if g == nil {
		t.series = s.distinct(t, s.suspects(t, false), nil)
		return t
	}
	t.text = textOf(g, own)
	if t.blind() && t.replaced {
		own = s.inPacked(g, own)
	}
	if own != nil && own != s.latest && (!own.deleted || own.standIn != state.FileID{}) {
		t.left, t.found = true, true
		if i := slices.IndexFunc(s.siblings, func(c *candidate) bool { return c.identity == own.seen.identity }); i >= 0 {
			t.renamed = s.siblings[i]
		}
		s.generations, t.series = append(s.generations, own), s.distinct(t, s.suspects(t, false), own)
		return t
	}
	goesOn := own != nil && own == s.latest || s.latest == nil && s.head != nil && !t.blind() && s.holds(s.head, t.text)
	t.left = !goesOn
	s.traceCopy(t, own)
	return t
}

// traceCopy deals with text whose own file has not gone elsewhere. It is in the
// first copy that has it, or else still at the path, or else lost.
func (s *survey) traceCopy(t *trail, own *generation) {
	g := *s.current
	suspects := s.suspects(t, true)
	t.series = s.distinct(t, suspects, own)
	copied := s.firstHolder(t)
	if copied != nil && !t.left {
		// Both have it. That is chance in one of them, or a banner that both start with.
		switch {
		case s.proven[copied.shape], t.replaced && copied.compressed():
		case !s.truncatedAfter(copied):
			copied = nil
		case s.scant(t.text):
			g.Unproven = true
		default:
			s.gaps, copied = append(s.gaps, copied.path+" starts as "+s.label+" does, and is not read"), nil
		}
	}
	switch {
	case copied != nil:
		for _, c := range suspects {
			if !g.Unproven && s.holds(c, t.text) {
				s.prove(c)
			}
		}
		if own == s.latest {
			own, s.latest = nil, nil
		}
		t.copy, t.left, t.found, g.Copy = copied, true, !g.Unproven, !t.replaced
		if moved := s.inCopy(&g, own, copied); moved != nil {
			s.generations = append(s.generations, moved)
		}
	case !t.left && s.latest == nil:
		s.move(&g, s.head)
	case !t.left, own == nil && t.blind():
	case own == nil:
		s.lose(s.current)
	default:
		s.generations = append(s.generations, own)
		s.noteReplaced()
	}
}

// suspects returns the siblings that may have text of the log which is not
// accounted for: new ones with a rotation's name and, if wanted, copies.
func (s *survey) suspects(t *trail, copies bool) (suspects []*candidate) {
	unsure := t.left || t.replaced || t.blind() || s.scant(t.text)
	for _, c := range s.siblings {
		// Nothing is unpacked, or looked at again, while all seems well.
		if c.taken || !unsure && !s.proven[c.shape] && (c.compressed() || !s.isNew(c)) {
			continue
		}
		mayBeCopy := c.known == nil || s.isRecent(c) && (c.known.Twin || t.left && c.changed())
		if s.isNew(c) || copies && mayBeCopy && !t.blind() && s.holds(c, t.text) {
			suspects = append(suspects, c)
		}
	}
	return suspects
}

func (s *survey) firstHolder(t *trail) *candidate {
	for _, members := range t.series {
		for _, c := range members {
			if !t.blind() && s.holds(c, t.text) {
				return c
			}
		}
	}
	return nil
}

// isScant reports text with no line that is known to be whole, so that other text may start with it by chance.
func isScant(start []byte) bool {
	return len(start) < printBytes && bytes.Count(start, []byte{'\n'}) < 2 && !bytes.HasSuffix(start, []byte{'\n'})
}

// scant judges text that is at the path.
func (s *survey) scant(text state.Mark) bool { return isScant(s.headFile.printAt(text.Offset).head) }
