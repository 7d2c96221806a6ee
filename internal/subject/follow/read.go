package follow

import (
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"time"

	"evt/internal/line"
	"evt/internal/spell"
)

const (
	// maxCursors is how many files of a log stay open: a writer may stay on one through several rotations.
	maxCursors = 8
	// deletedQuiet is how long a deleted file is silent before its space is given back.
	deletedQuiet = time.Minute
	// turnBlocks is how much of one log is read before the others get their turn.
	turnBlocks = 16
)

// read reports new text, oldest first. more says that its turn ran out.
func (l *log) read() (more bool, err error) {
	blocks := 0
	for i, c := range l.cursors {
		for c.Offset < c.Size && !c.Finished && blocks < turnBlocks && !l.disturbed && err == nil {
			err = l.readBlock(l.partsOfLine(i))
			blocks++
		}
	}
	l.rest()
	more = blocks == turnBlocks
	if !more && !l.disturbed && err == nil {
		l.retire()
	}
	return more, err
}

// partsOfLine returns the cursor at index, after those in which its unfinished line
// began. A copy and truncation can come in the middle of a line.
func (l *log) partsOfLine(index int) (parts []*cursor) {
	c := l.cursors[index]
	for _, earlier := range l.cursors[:index] {
		if c.Held == c.Offset && earlier.Copy && earlier.Held > 0 {
			parts = append(parts, earlier)
		}
	}
	return append(parts, c)
}

func (l *log) readBlock(parts []*cursor) error {
	c := parts[len(parts)-1]
	text, err := l.set.reader.next(parts)
	switch {
	case errors.Is(err, errMoved):
		l.disturbed = true
	case err != nil && c == l.current:
		return err
	case err != nil:
		for _, part := range parts {
			part.Held = 0
		}
		c.finish()
		l.set.report(l, news{gaps: []string{"cannot read " + c.path + ": " + spell.Error(err)}})
	case c.Unproven:
		l.set.report(l, news{text: &text, doubt: filepath.Base(c.path) + " appeared while " + l.label + " was empty, and is not proven to be its rotation, so its lines decide nothing"})
	case text.Unproven && len(text.Block) > 0:
		l.set.report(l, news{text: &text, gaps: []string{"the first line of " + l.label + " may not belong to the half line before it"}})
	default:
		l.set.report(l, news{text: &text})
	}
	return nil
}

// flush reports the unfinished line of the cursor at index as if it had ended,
// unless --from end said to ignore it. Only one that has ended for good may decide.
func (l *log) flush(index int, ended bool, doubt string) {
	parts := l.partsOfLine(index)
	if slices.ContainsFunc(parts, func(c *cursor) bool { return c.Held > 0 && c.Offset > c.Origin }) {
		text := l.set.reader.flush(parts)
		text.Unproven = !ended || anyUnproven(parts)
		l.set.report(l, news{text: &text, doubt: doubt})
	}
	l.rest()
}

// retire finishes the files that have left the path and will not grow.
func (l *log) retire() {
	for i, c := range l.cursors {
		if c == l.current || c.Finished || c.Offset < c.Size || c.Copy && c.Held > 0 {
			continue
		}
		mayGrow := !c.Copy && (!c.detached || !c.text.unpacked && time.Since(c.activeAt) < deletedQuiet)
		if !mayGrow || i < len(l.cursors)-maxCursors {
			if c.Held > 0 {
				l.flush(i, false, filepath.Base(c.path)+" ends in half a line, and such lines decide nothing")
			}
			c.finish()
			l.set.report(l, news{})
		}
	}
}

func anyUnproven(parts []*cursor) bool {
	return slices.ContainsFunc(parts, func(c *cursor) bool { return c.Unproven })
}

// A reader reads any number of files through one buffer.
type reader struct {
	splitter *line.Splitter
	// The splitter holds the unfinished line that ends at offset in text.
	text   *file
	offset int64
}

// startAt prepares the splitter for an open file's bytes from offset on.
func (r *reader) startAt(text *file, offset int64) {
	r.text = nil
	r.splitter.Restart()
	if offset > 0 {
		r.splitter.Resume(text.bytesAt(0, min(offset, sampleBytes)))
	}
}

// load makes the splitter hold the unfinished line of parts.
func (r *reader) load(parts []*cursor) error {
	last := parts[len(parts)-1]
	if last.text != nil && r.text == last.text && r.offset == last.Offset {
		return nil
	}
	for i, c := range parts {
		if err := c.open(); err != nil {
			return err
		}
		if i == 0 {
			r.startAt(c.text, c.Offset-c.Held)
		}
		held := io.NewSectionReader(c.text, c.Offset-c.Held, c.Held)
		if err := line.Drain(held, r.splitter, func(line.Text) bool { return true }); !errors.Is(err, io.EOF) {
			return err
		}
		if c.Held > 0 && !c.text.holds(c.Mark) {
			return errMoved
		}
	}
	return nil
}

// next reads on at the last cursor of parts.
func (r *reader) next(parts []*cursor) (line.Text, error) {
	err := r.load(parts)
	r.text = nil
	if err != nil {
		return line.Text{}, err
	}
	c := parts[len(parts)-1]
	space := r.splitter.Space()
	n, err := c.text.ReadAt(space[:min(int64(len(space)), c.Size-c.Offset)], c.Offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return line.Text{}, err
	}
	// A line that began in an unproven file decides nothing, so it is taken alone.
	unproven := anyUnproven(parts)
	if end := bytes.IndexByte(space[:n], '\n'); end >= 0 && unproven && !c.Unproven {
		n = end + 1
	}
	tail := c.text.tailHash(c.Offset + int64(n))
	// Checking after the reads catches a truncation at any time before them, even
	// if the file has since grown past the offset.
	if n == 0 || !c.text.holds(c.Mark) {
		return line.Text{}, errMoved
	}
	c.Offset += int64(n)
	c.Tail = tail
	c.activeAt = time.Now()
	r.text, r.offset = c.text, c.Offset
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
	for _, part := range parts {
		part.Held = 0
	}
	r.text = nil
	return text
}

// lookBack passes on the whole lines in up to span bytes before a cursor, the last
// of them with the unfinished one. It returns that one's size.
func (r *reader) lookBack(c *cursor, span int64, each func(text line.Text, last bool) bool) (held int64) {
	if c.open() != nil {
		return 0
	}
	// An even offset keeps UTF-16 in step.
	at := max(0, c.Offset-span) &^ 1
	r.startAt(c.text, at)
	wholeLines := line.WholeLines(at > 0)
	for at < c.Offset {
		// The last piece is the large one, so that a trace is whole in it.
		space := r.splitter.Space()
		n, _ := c.text.ReadAt(space[:(c.Offset-at-1)%int64(len(space))+1], at)
		at += int64(n)
		if n == 0 || !each(line.TextOf(r.splitter, wholeLines(r.splitter.Take(n))), at == c.Offset) {
			break
		}
	}
	return int64(r.splitter.Held())
}
