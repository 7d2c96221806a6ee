package follow

import (
	"slices"
	"time"

	"evt/internal/state"
)

// findings are what a survey makes of the files.
type findings struct {
	// generations is oldest first, and latest its last if that is at the path.
	generations []*generation
	latest      *generation
	passed      []state.Mark
	// lost has the generations whose text is nowhere.
	lost []*generation
	// gaps says why lines may be missed.
	gaps []string

	// proven has the shapes of the names under which the followed text has been found,
	// and familiar also those of the files that were read without proof.
	proven, familiar map[string]bool
}

// identify finds the files that are known, by inode or else by text, and then
// judges the new ones.
func (s *survey) identify() {
	s.proven, s.familiar = map[string]bool{}, map[string]bool{}
	kept := make([]*generation, len(s.open))
	for i, g := range s.open {
		kept[i] = s.byInode(g)
	}
	s.recognisePast()
	for _, c := range s.siblings {
		if c.known != nil && c.known.Own {
			s.prove(c)
		} else if c.known != nil && !c.known.Stranger {
			s.familiar[c.shape] = true
		}
	}
	var own *generation
	for i, g := range s.open {
		if g == s.current {
			own = kept[i]
		} else if found := s.inPacked(g, kept[i]); found == nil {
			s.lose(g)
		} else if found != s.latest {
			s.generations = append(s.generations, found)
		}
	}
	t := s.trace(own)
	s.readMissed(t)
	if s.latest == nil && s.head != nil {
		s.latest = generation{active: time.Now()}.movedTo(s.headFile)
	}
	if s.latest != nil {
		s.generations = append(s.generations, s.latest)
	}
	s.passRest(t)
}

func (s *survey) prove(c *candidate) {
	if c.shape != "" {
		s.proven[c.shape], s.familiar[c.shape] = true, true
	}
}

func (s *survey) lose(g *generation) {
	s.lost = append(s.lost, g)
	s.noteReplaced()
}

func (s *survey) noteReplaced() {
	if gap := s.label + " was replaced, truncated or deleted"; !slices.Contains(s.gaps, gap) {
		s.gaps = append(s.gaps, gap)
	}
}

// byInode returns a generation as it is in its own file, or nil.
func (s *survey) byInode(g *generation) *generation {
	kept := *g
	for _, c := range append([]*candidate{s.head}, s.siblings...) {
		switch {
		case c == nil || c.FileID != g.FileID:
		case g.Compressed && g.located && c.modified == g.seen.modified:
			s.take(c, g)
			kept.seen.path = c.path
			return &kept
		case s.holds(c, g.proof()):
			return s.move(g, c)
		default:
			// It was truncated. What it may hold a moment later is another text.
			return nil
		}
	}
	if g.file != nil && g.file.holds(g.proof()) {
		kept.deleted = !g.file.update() && !g.Compressed
		kept.seen.size = g.file.size
		kept.pinned = g.file.printAt(g.file.size).head
		return &kept
	}
	if c := s.elsewhere(g); c != nil {
		return s.move(g, c)
	}
	return nil
}

// take accounts for a file that has a generation's text.
func (s *survey) take(c *candidate, g *generation) {
	if c.taken, s.familiar[c.shape] = true, true; !g.Unproven {
		s.prove(c)
	}
}

// move returns a generation as it is in a file that has its text, or nil if that cannot be read.
func (s *survey) move(g *generation, c *candidate) (moved *generation) {
	s.take(c, g)
	s.read(c, func(f *file) {
		moved = g.movedTo(f)
		s.disturbed = s.disturbed || g.proof().Offset > 0 && !f.holds(g.proof())
	})
	if c == s.head {
		s.latest = moved
	} else if moved != nil && g == s.current {
		moved.active = time.Now()
	}
	return moved
}
