package follow

import "cmp"

// isRecent is false for a file from before the followed one last grew: that is another text, however it starts.
func (s *survey) isRecent(c *candidate) bool { return c.modified >= s.modified }

func (s *survey) isNew(c *candidate) bool { return c.known == nil && c.shape != "" && s.isRecent(c) }

// truncatedAfter reports that the file at the path may have been emptied since a sibling was made.
func (s *survey) truncatedAfter(c *candidate) bool {
	// A truncation shows in a file's size before it does in its time, and compression may not keep the time.
	return s.head != nil && c.modified <= s.head.modified || s.emptied() || s.touched() && c.compressed()
}

// touched reports that the file at the path has changed since it was last seen.
func (s *survey) touched() bool {
	return s.current != nil && s.head != nil && s.head.modified > s.modified
}

func (s *survey) emptied() bool { return s.touched() && s.head.size == 0 }

// An age is a sibling's beside the file at the path. A file that was renamed is
// older than the one that took its name, and a copy is younger than its original.
type age int

const (
	older age = iota - 1
	sameAge
	younger
)

func (s *survey) ageOf(c *candidate) age {
	if s.head == nil || s.head.Born == 0 {
		return older
	}
	// Compression makes a new file, with the old one's time.
	return age(cmp.Compare(min(c.Born, c.modified), s.head.Born))
}
