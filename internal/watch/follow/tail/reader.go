package tail

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"time"

	"evt/internal/record/state"
	"evt/internal/text/line"
)

// A reader reads any number of files through one buffer.
type reader struct {
	splitter *line.Splitter
	// at is where the unfinished line ends that the splitter holds.
	at place
}

// A place is a Mark without what changes while its text stays the same.
type place struct {
	inode  inode
	id     state.FileID
	offset int64
}

func placeOf(c *cursor) place { return place{c.file.inode, c.file.id, c.Offset} }

// startAt prepares the splitter for an open file's bytes from offset on.
func (r *reader) startAt(f *file, offset int64) {
	r.at = place{}
	r.splitter.Restart()
	if offset > 0 {
		r.splitter.Resume(f.bytesAt(0, min(offset, sampleBytes)))
	}
}

// load makes the splitter hold the unfinished line of parts.
func (r *reader) load(parts []*cursor) error {
	last := parts[len(parts)-1]
	if last.isOpen() && r.at == placeOf(last) {
		return nil
	}
	for i, c := range parts {
		if err := c.file.open(); err != nil {
			return err
		}
		if i == 0 {
			r.startAt(c.file, c.Offset-c.Held)
		}
		held := io.NewSectionReader(c.file.text, c.Offset-c.Held, c.Held)
		if err := line.Drain(held, r.splitter, func(line.Text) bool { return true }); !errors.Is(err, io.EOF) {
			return err
		}
		if c.Held > 0 && !c.isIn(c.file) {
			return errMoved
		}
	}
	return nil
}

// next reads on at the last cursor of parts.
func (r *reader) next(parts []*cursor) (line.Text, error) {
	err := r.load(parts)
	r.at = place{}
	if err != nil {
		return line.Text{}, err
	}
	c := parts[len(parts)-1]
	space := r.splitter.Space()
	n, err := c.file.text.ReadAt(space[:min(int64(len(space)), c.Size-c.Offset)], c.Offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return line.Text{}, err
	}
	// A line that began in an unproven file decides nothing, so it is taken alone.
	unproven := anyUnproven(parts)
	if end := bytes.IndexByte(space[:n], '\n'); end >= 0 && unproven && !c.Unproven {
		n = end + 1
	}
	tail := c.file.tailHash(c.Offset + int64(n))
	// Checking after the reads catches a truncation at any time before them, even
	// if the file has since grown past the offset.
	if n == 0 || !c.isIn(c.file) {
		return line.Text{}, errMoved
	}
	c.Offset += int64(n)
	c.Tail = tail
	c.activeAt = time.Now()
	r.at = placeOf(c)
	text := line.TextOf(r.splitter, r.splitter.Take(n))
	text.Unproven = unproven

	held := int64(r.splitter.Held())
	c.Held = c.Offset
	for _, part := range slices.Backward(parts) {
		part.Held = min(held, part.Held)
		held -= part.Held
	}
	return text, nil
}

// flush takes the unfinished line of parts as if it had ended.
func (r *reader) flush(parts []*cursor) (text line.Text) {
	if r.load(parts) == nil {
		text = line.TextOf(r.splitter, r.splitter.Flush())
	}
	dropHeld(parts)
	r.at = place{}
	return text
}

// lookBack passes on the whole lines in up to span bytes before a cursor, the last
// of them with the unfinished one. It returns that one's size.
func (r *reader) lookBack(c *cursor, span int64, each func(text line.Text, last bool) bool) (held int64) {
	if c.file.open() != nil {
		return 0
	}
	// An even offset keeps UTF-16 in step.
	at := max(0, c.Offset-span) &^ 1
	r.startAt(c.file, at)
	wholeLines := line.WholeLines(at > 0)
	for at < c.Offset {
		// The last piece is the large one, so that a trace is whole in it.
		space := r.splitter.Space()
		n, _ := c.file.text.ReadAt(space[:(c.Offset-at-1)%int64(len(space))+1], at)
		at += int64(n)
		if n == 0 || !each(line.TextOf(r.splitter, wholeLines(r.splitter.Take(n))), at == c.Offset) {
			break
		}
	}
	return int64(r.splitter.Held())
}

func anyUnproven(parts []*cursor) bool {
	return slices.ContainsFunc(parts, func(c *cursor) bool { return c.Unproven })
}

func dropHeld(parts []*cursor) {
	for _, part := range parts {
		part.Held = 0
	}
}
