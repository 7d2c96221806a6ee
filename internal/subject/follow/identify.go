package follow

import (
	"bytes"
	"path/filepath"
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
	// undecided says that a sibling may be a copy that is still being made.
	undecided bool

	headEnd state.Mark
	// shapes has those of the siblings that are known to be rotations.
	shapes map[string]bool
	// rotated says that the text which was at the path has left it, found that it
	// is somewhere else, and renamed that its file went with it.
	rotated, found, renamed bool
}

// identify proves what it can: a file is a generation if it has that one's inode
// and text, or else its text. Only once the followed text is shown to have left
// its path can a sibling be a generation that came and went unseen.
func (s *survey) identify() {
	s.shapes = map[string]bool{}
	var missing []int
	for i, g := range s.open {
		s.generations = append(s.generations, s.byInode(g))
		if kept := s.generations[i]; kept == nil || kept.deleted {
			missing = append(missing, i)
		}
	}
	at := slices.Index(s.open, s.current)
	moved := at >= 0 && s.generations[at] != s.latest || at >= 0 && s.latest == nil
	blind := at < 0 || s.current.proof().Offset == 0
	if !moved && !blind && s.startsAlikeByChance() {
		s.latest = generation{active: time.Now()}.movedTo(s.headFile)
		s.generations[at], blind = s.latest, true
	}
	if moved || blind || len(missing) > 0 {
		s.findCompressedPast()
	}
	s.found = !slices.Contains(missing, at)
	for _, i := range missing {
		s.byText(i)
	}
	s.rotated = moved && (s.latest == nil || s.generations[at] != s.latest)
	s.renamed = s.rotated && (s.head == nil || s.head.FileID != s.current.FileID)
	s.generations = slices.DeleteFunc(s.generations, func(g *generation) bool { return g == nil || g == s.latest })
	s.sortSiblings(blind && !s.rotated)
	if s.latest == nil && s.head != nil {
		s.latest = generation{active: time.Now()}.movedTo(s.headFile)
	}
	if s.latest != nil {
		s.generations = append(s.generations, s.latest)
	}
}

// startsAlikeByChance reports that all that was seen at the path is a few bytes or a part
// of one line, from which a series of new siblings goes on in another way. So it proves nothing.
func (s *survey) startsAlikeByChance() bool {
	const few = 5
	seen := s.current.proof()
	if seen.Offset >= printBytes || s.current.Origin > 0 || seen.Offset > few && bytes.Contains(s.headFile.printAt(seen.Offset).head, []byte{'\n'}) {
		return false
	}
	return slices.ContainsFunc(s.siblings, func(c *candidate) bool {
		return s.isNew(c) && s.holds(c, seen) && slices.ContainsFunc(s.siblings, func(next *candidate) bool {
			return s.isNew(next) && next.shape == c.shape && !s.holds(s.head, s.end(next))
		})
	})
}

func (s *survey) isNew(c *candidate) bool {
	return !c.taken && c.known == nil && c.shape != "" && c.modified >= s.modified
}

// byInode returns a generation as it is in its own file, or nil.
func (s *survey) byInode(g *generation) *generation {
	for _, c := range append([]*candidate{s.head}, s.siblings...) {
		if c != nil && c.FileID == g.FileID && (g.Compressed && g.located && c.modified == g.seen.modified || s.holds(c, g.proof())) {
			kept := *g
			if kept.seen.path = c.path; g.Compressed && g.located {
				s.take(c, !g.Unproven)
				return &kept
			}
			return s.move(g, c)
		}
	}
	if kept := *g; g.file != nil && g.file.holds(g.proof()) {
		kept.deleted = !g.file.update() && !g.Compressed
		if kept.seen.size = g.file.size; g.Offset == 0 {
			// By this a later watch knows its copy.
			kept.pinned = g.file.printAt(g.file.size).head
		}
		return &kept
	}
	if c := s.elsewhere(g); c != nil {
		return s.move(g, c)
	}
	return nil
}

// take accounts for a sibling. One that is proven to be a rotation shows how the others are named.
func (s *survey) take(c *candidate, proven bool) {
	if c.taken = true; proven && c.shape != "" {
		s.shapes[c.shape] = true
	}
}

func (s *survey) move(g *generation, c *candidate) (moved *generation) {
	s.take(c, !g.Unproven)
	s.read(c, func(f *file) {
		moved = g.movedTo(f)
		moved.Compressed = f.unpacked
		s.disturbed = s.disturbed || g.proof().Offset > 0 && !f.holds(g.proof())
	})
	if c == s.head {
		s.latest = moved
	} else if moved != nil && g == s.current {
		moved.active = time.Now()
	}
	return moved
}

// findCompressedPast knows past files again that have come back as copies.
func (s *survey) findCompressedPast() {
	for i, m := range s.past {
		if m.Offset == 0 || slices.ContainsFunc(s.siblings, func(c *candidate) bool { return c.known == &s.past[i] }) {
			continue
		}
		for _, c := range s.siblings {
			// Compression keeps a file's time, which spares the unpacking.
			if !c.taken && c.known == nil && c.compressed() && (c.modified == m.Modified && c.modified < s.modified || c.modified >= m.Modified && s.holds(c, m)) {
				c.known = &s.past[i]
				break
			}
		}
	}
}

// byText looks for a copy of a generation whose file is deleted or rewritten.
func (s *survey) byText(i int) {
	g, orphan := s.open[i], s.generations[i]
	wanted := g.proof()
	if orphan != nil {
		wanted = orphan.file.end()
	}
	c := s.copyOf(g, wanted)
	switch {
	case c == nil && orphan == nil:
		s.lost = append(s.lost, g)
		s.passShortCopies(g)
		fallthrough
	case c == nil && g == s.current:
		s.gaps = append(s.gaps, s.label+" was replaced, truncated or deleted")
	case c == nil:
	case c != s.head && (orphan != nil && !g.Copy || !s.mayHaveNews(c) && s.end(c).Offset > g.Offset):
		// An open file is still read, for a writer that stays on it.
		s.take(c, true)
		s.pass(c, state.Mark{Own: true, Unread: orphan != nil && g.Offset < wanted.Offset})
	default:
		if s.generations[i] = s.move(g, c); c != s.head && s.generations[i] != nil {
			s.generations[i].Copy = g.Copy || s.head != nil && s.head.FileID == g.FileID
		}
	}
	s.found = s.found || c != nil && g == s.current
}

// mayHaveNews is false for a past file that is as it was.
func (s *survey) mayHaveNews(c *candidate) bool {
	return c.known == nil || c.known.Unread || !c.compressed() && c.size > c.known.Offset
}

// copyOf returns the file that goes on from a mark, or nil.
func (s *survey) copyOf(g *generation, wanted state.Mark) (best *candidate) {
	if wanted.Offset == 0 {
		return nil
	}
	for _, news := range []bool{true, false} {
		for _, c := range s.siblings {
			// A file from before the followed one last grew is another text, however it starts.
			stale := c.known != nil && g == s.current && c.modified < s.modified
			if c.taken || stale || s.mayHaveNews(c) != news || !s.holds(c, wanted) {
				continue
			}
			if best == nil {
				best = c
			} else if g == s.current && s.supersedes(c, best) {
				best.taken = true
				s.pass(best, state.Mark{})
				best = c
			}
		}
		if best != nil {
			break
		}
	}
	replaced := g == s.current && s.head != nil && !s.head.taken && s.holds(s.head, wanted)
	if replaced && (best == nil || !best.compressed() || best.known != nil) {
		return s.head
	}
	return best
}

// supersedes reports that a copy is a later one of the same text. Within one
// series, less than a line in common is chance.
func (s *survey) supersedes(c, earlier *candidate) bool {
	end := s.end(earlier)
	if c.shape == earlier.shape && end.First == end.Head && end.Offset < printBytes || !s.holds(c, end) {
		return false
	}
	// Compression keeps the time of the last line, so a backup may look later.
	return s.end(c).Offset > end.Offset || !earlier.compressed()
}

// passShortCopies sets aside the copies that were made before the last lines that were read.
func (s *survey) passShortCopies(g *generation) {
	for _, c := range s.siblings {
		if c.taken || c.known != nil || c.size == 0 || g.Offset == 0 {
			continue
		}
		older := c.modified <= max(s.modified, g.mark().Modified)
		end := s.end(c)
		// A part of a first line cannot be compared with the hash of all of it.
		partial := end.First == end.Head && end.Offset < printBytes && c.modified < g.mark().Modified
		if end.Offset < g.Offset && (end.Head == g.mark().Head || older && end.First == g.mark().First || partial) {
			s.take(c, false)
			s.pass(c, state.Mark{})
		}
	}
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
