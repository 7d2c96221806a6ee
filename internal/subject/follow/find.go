package follow

import (
	"os"
	"slices"
)

func (s *survey) isAtPath(c *cursor) bool { return s.head != nil && c.FileID == s.head.id }

// isIn reports whether a file provably has a cursor's text. A deleted file that is open can be compared to the end.
func (c *cursor) isIn(text *file) bool {
	if c.detached && !c.isBlank() {
		return text.size > 0 && c.text.holds(text.markAt(text.size))
	}
	return text.holds(c.Mark)
}

// moveInto makes a cursor go on in a sibling, if that has its text.
func (s *survey) moveInto(c *cursor, sib *sibling) bool {
	return s.test(sib, func(text *file) bool {
		if !c.isIn(text) {
			return false
		}
		c.moveTo(text)
		s.claim(c, sib)
		return true
	})
}

func (s *survey) claim(c *cursor, sib *sibling) {
	c.inode = sib.inode
	c.path = sib.path
	sib.claimed = true
	s.lastClaimed = sib
	if !c.Unproven {
		s.rotation = sib
	}
}

// findByInode reports whether a cursor's own file still has a name, and its bytes. A
// file that is deleted but open leaves the cursor detached.
func (s *survey) findByInode(c *cursor) bool {
	isOpen := c.text != nil && c.text.holds(c.Mark)
	c.detached = isOpen && c.text.refresh()
	if isOpen {
		c.observe(c.text)
	}
	sib := s.withInode(c)
	if sib == nil {
		// If it is open and has a name, it was moved to another folder.
		return isOpen && !c.detached
	}
	// Unless the file is open, its inode's number may have been used again.
	if !isOpen || c.detached {
		f, err := openFile(sib.path)
		defer f.close()
		if err != nil || f.id != c.FileID {
			return false
		}
	}
	// This spares unpacking a file at each look.
	unchanged := c.Finished && IsCompressed(sib.path) && sib.modified == c.Modified
	if isOpen || unchanged {
		s.claim(c, sib)
		return true
	}
	return s.moveInto(c, sib)
}

// withInode looks for a cursor's file among the siblings, and then under any name in the folder where it was.
func (s *survey) withInode(c *cursor) *sibling {
	if i := slices.IndexFunc(s.siblings, func(sib *sibling) bool { return sib.inode.number == c.Inode }); i >= 0 {
		return s.siblings[i]
	}
	at := func(path string) *sibling {
		info, err := os.Stat(path)
		if err != nil || inodeOf(info).number != c.Inode || s.log.set.isState(path) {
			return nil
		}
		return &sibling{fileInfo: infoOf(path, info)}
	}
	if sib := at(c.path); sib != nil || c.detached {
		return sib
	}
	return at(s.log.set.folder(c.Dir).pathOf(c.Inode))
}

// findCopy looks for an earlier file that was compressed, or copied along to the next number.
func (s *survey) findCopy(c *cursor) bool {
	for _, sib := range s.siblings {
		if sib.claimed || sib.modified < c.Modified || !IsCompressed(sib.path) && !c.Finished {
			continue
		}
		// An empty file, and one that was read to its end, is not the start of a longer one.
		fits := !c.Finished && !c.isBlank() || s.test(sib, func(text *file) bool { return text.size == c.Offset })
		if fits && s.moveInto(c, sib) {
			return true
		}
	}
	return false
}
