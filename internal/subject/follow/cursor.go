package follow

import (
	"path/filepath"
	"time"

	"evt/internal/kind"
	"evt/internal/state"
)

// A cursor is the place up to which one file of a log was read. It goes along when
// that file's text is renamed, copied or compressed.
type cursor struct {
	state.Mark
	// inode and path are unset until a cursor from a stored state has been found.
	inode inode
	path  string
	// text is nil while no descriptor can be spared.
	text *file
	// detached says that text has no name, being deleted or unpacked. inode and
	// path are then those of its copy, if it has one.
	detached bool
	activeAt time.Time
}

func newCursor() *cursor {
	empty := kind.Exact(nil)
	return &cursor{Mark: state.Mark{Head: empty, Tail: empty}, activeAt: time.Now()}
}

// isBlank reports that no byte of the file is known, so no copy of it can be proven.
func (c *cursor) isBlank() bool { return c.Offset == 0 && c.Seen == 0 }

// moveTo puts the cursor into a file that holds its bytes. A deleted file that is
// open is read on instead, for a writer that stays on it.
func (c *cursor) moveTo(f *file) {
	if c.inode != f.inode && !c.detached {
		c.text = nil
	}
	c.FileID = f.id
	c.inode = f.inode
	c.path = f.path
	c.Dir = filepath.Dir(f.path)
	if c.detached {
		return
	}
	c.observe(f)
	if f.unpacked && !c.Finished {
		c.text = f
		c.detached = true
	}
}

// observe takes note of a file's size and time, and of its first bytes even if they
// are not read yet. Without those, a log that is copied, truncated and written again
// before the first read would pass for the same text.
func (c *cursor) observe(f *file) {
	c.Size = f.size
	// logrotate gives a compressed copy the time of the log, not that of the plain copy.
	if !c.Copy || f.unpacked {
		c.Modified = f.modified
	}
	if c.Finished || c.Seen >= min(f.size, sampleBytes) {
		return
	}
	head := f.bytesAt(0, min(f.size, sampleBytes))
	// The check comes after the read, in case the file was truncated just before it.
	if int64(len(head)) > c.Seen && f.holds(c.Mark) {
		c.Seen = int64(len(head))
		c.Head = kind.Exact(head)
	}
}

func (c *cursor) open() (err error) {
	if c.text == nil {
		c.text, err = reopen(c.path, c.inode)
	}
	return err
}

func (c *cursor) close() {
	c.text.close()
	c.text = nil
}

// finish says that the file is never read again. Its cursor stays, to show the series of rotations.
func (c *cursor) finish() {
	c.close()
	c.detached = false
	c.Finished = true
}
