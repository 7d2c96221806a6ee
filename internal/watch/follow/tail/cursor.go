package tail

import (
	"path/filepath"
	"time"

	"evt/internal/record/state"
	"evt/internal/text/kind"
)

// A cursor is the place up to which one file of a log was read. It goes along when
// that file's text is renamed, copied or compressed.
type cursor struct {
	state.Mark
	// file is what is read. It has no path until a cursor from a stored state has been found.
	// If it is deleted but open, the Mark names its compressed copy, should there be one.
	file     *file
	activeAt time.Time
}

func cursorAt(m state.Mark) *cursor { return &cursor{Mark: m, file: &file{}, activeAt: time.Now()} }

func newCursor() *cursor {
	empty := kind.Exact(nil)
	return cursorAt(state.Mark{Head: empty, Tail: empty})
}

// isBlank reports that no byte of the file is known, so no copy of it can be proven.
func (c *cursor) isBlank() bool { return c.Offset == 0 && c.Seen == 0 }

func (c *cursor) isOpen() bool { return c.file.text != nil }

func (c *cursor) isIn(f *file) bool { return f.holds(c.Mark) }

// isCopiedIn reports whether another file than the cursor's own has its text.
func (c *cursor) isCopiedIn(f *file) bool {
	// The writer of a deleted file may have gone on after it was copied.
	if c.isOpen() {
		return f.size > 0 && c.file.startsWith(f)
	}
	// A file that was read to its end is not the start of a longer one.
	return c.isIn(f) && (!c.Finished || f.size == c.Offset)
}

// moveTo puts the cursor into a file that has its text. A descriptor that it has is read on.
func (c *cursor) moveTo(f *file) {
	c.FileID = f.id
	c.Dir = filepath.Dir(f.path)
	// logrotate gives a compressed copy the time of the log, not that of the plain copy.
	if !c.Copy || IsCompressed(f.path) {
		c.Modified = f.modified
	}
	if !c.isOpen() {
		c.file = f
	} else if c.file.id == f.id {
		c.file.path = f.path
	}
	if !c.Finished {
		c.observe()
	}
}

// observe takes note of the open file's size, and of its first bytes even if they are
// not read yet. Without those, a log that is copied, truncated and written again
// before the first read would pass for the same text.
func (c *cursor) observe() {
	if size := min(c.file.size, sampleBytes); c.Seen < size {
		head := c.file.bytesAt(0, size)
		// The file may have been truncated just before the read, and what comes then is another text.
		if int64(len(head)) < size || !c.isIn(c.file) {
			return
		}
		c.Seen = size
		c.Head = kind.Exact(head)
	}
	c.Size = c.file.size
}

// finish says that the file is never read again. Its cursor stays, to show the series of rotations.
func (c *cursor) finish() {
	c.file.close()
	c.Finished = true
}
