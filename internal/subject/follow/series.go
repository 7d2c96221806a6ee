package follow

import (
	"bytes"
	"cmp"
	"slices"
)

// A series is siblings whose names have one shape, oldest first.
type series []*candidate

// reach is how many files before and after its time a copy is compared with, so
// that thousands which start alike cost no more than reading them.
const reach = 16

// near returns the members that are about as old as a file.
func (members series) near(c *candidate) series {
	i, _ := slices.BinarySearchFunc(members, c, func(member, c *candidate) int { return cmp.Compare(member.modified, c.modified) })
	return members[max(0, i-reach):min(len(members), i+reach)]
}

// distinct sorts suspects into series, the fullest first, and leaves out those
// that repeat. It has the one rule that tells a backup from a rotation: a backup's
// text goes on in another file. own has the followed text, if its file is still to be had.
func (s *survey) distinct(t *trail, suspects []*candidate, own *generation) (all []series) {
	for _, c := range suspects {
		if i := slices.IndexFunc(all, func(members series) bool { return c.shape != "" && members[0].shape == c.shape }); i >= 0 {
			all[i] = append(all[i], c)
		} else {
			all = append(all, series{c})
		}
	}
	for _, members := range all {
		s.markContinued(t, members, own)
	}
	all = s.fullestFirst(t, withoutRepeats(all))
	for i := 1; i < len(all); i++ {
		s.markBackups(t, all[i], all[:i])
	}
	return withoutRepeats(all)
}

// markContinued finds the members whose text goes on within their series, or in the followed file.
func (s *survey) markContinued(t *trail, members series, own *generation) {
	var former *candidate
	if own != nil && own != s.latest {
		former = &candidate{sighting: own.seen, text: own.file}
	}
	// Only the next text can be the same one; that a later one starts alike is chance.
	next := s.head
	for _, c := range slices.Backward(members) {
		size := s.end(c).Offset
		// An equal copy of a deleted file stays, since it shows where that went.
		inFormer := s.continues(former, c) && (!own.deleted || size < own.seen.size)
		// Among files of one time any may be the next, which matters if there is more than chance in common.
		inAny := members.ties(c) && !isScant(c.start) && s.inLater(members, c)
		if c.repeats = !s.isWhole(t, c) && (inFormer || inAny || s.continues(next, c)); !c.repeats && size > 0 {
			next = c
		}
	}
}

// markBackups finds the members whose text is in a fuller series. If there are
// some, those that the file at the path starts with are backups as well.
func (s *survey) markBackups(t *trail, members series, fuller []series) {
	inFuller := func(c *candidate) bool {
		return slices.ContainsFunc(fuller, func(others series) bool {
			return slices.ContainsFunc(others.near(c), func(other *candidate) bool { return s.continues(other, c) })
		})
	}
	if slices.ContainsFunc(members, inFuller) {
		for _, c := range members {
			c.repeats = !s.isWhole(t, c) && (inFuller(c) || s.continues(s.head, c))
		}
	}
}

// ties reports a member whose time does not show its place.
func (members series) ties(c *candidate) bool {
	return slices.ContainsFunc(members.near(c), func(other *candidate) bool { return other != c && other.modified == c.modified })
}

// inLater reports that a member's text goes on in one that is no older, or at the path.
func (s *survey) inLater(members series, c *candidate) bool {
	return s.continues(s.head, c) || slices.ContainsFunc(members.near(c), func(other *candidate) bool {
		return other != c && !other.repeats && other.modified >= c.modified && s.continues(other, c)
	})
}

func withoutRepeats(all []series) (left []series) {
	for _, members := range all {
		if members = slices.DeleteFunc(members, func(c *candidate) bool { return c.repeats }); len(members) > 0 {
			left = append(left, members)
		}
	}
	return left
}

// isWhole reports a file that had the path itself, and so is no copy, whatever its text.
func (s *survey) isWhole(t *trail, c *candidate) bool {
	return t.replaced && s.isNew(c) && s.ageOf(c) != younger && (c.compressed() || t.renamed != nil && t.renamed.shape == c.shape)
}

// continues reports that a file starts with all the text of another. later may be nil.
func (s *survey) continues(later, c *candidate) (held bool) {
	end := s.end(c)
	if later == nil || end.Offset == 0 {
		return false
	}
	s.end(later)
	if common := min(len(later.start), len(c.start)); bytes.Equal(later.start[:common], c.start[:common]) {
		// Its size is not asked, since it may have grown by now.
		s.read(later, func(f *file) { held = f.holds(end) })
	}
	return held
}

// fullestFirst puts rotations, which have all of the log, before backups, which have parts.
func (s *survey) fullestFirst(t *trail, all []series) []series {
	if len(all) < 2 {
		return all
	}
	claims := map[*candidate][]int64{}
	for _, members := range all {
		claims[members[0]] = s.claimOf(t, members)
	}
	slices.SortStableFunc(all, func(a, b series) int { return slices.Compare(claims[b[0]], claims[a[0]]) })
	return all
}

// claimOf returns what speaks for a series, the weightiest first.
func (s *survey) claimOf(t *trail, members series) []int64 {
	var text, scraps, whole, proven int64
	for _, c := range members {
		// A scrap that another file starts with may be a backup or a text of its own; the latter, if its place is sure.
		size := s.end(c).Offset
		longer := func(other *candidate) bool { return s.end(other).Offset > size && s.continues(other, c) }
		if !isScant(c.start) || !s.continues(s.head, c) && !slices.ContainsFunc(members.near(c), longer) {
			text += size
		} else if !members.ties(c) {
			scraps++
		}
		if s.isWhole(t, c) {
			whole = 1
		}
	}
	if s.proven[members[0].shape] {
		proven = 1
	}
	return []int64{text, scraps, whole, proven, int64(s.filesOf(members[0].shape, s.stamps))}
}
