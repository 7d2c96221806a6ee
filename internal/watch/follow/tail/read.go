package tail

import (
	"errors"
	"path/filepath"
	"slices"
	"time"

	"evt/internal/text/line"
	"evt/internal/text/spell"
)

const (
	// deletedQuiet is how long a deleted file is silent before its space is given back.
	deletedQuiet = time.Minute
	// turnBlocks is how much of one log is read before the others get their turn.
	turnBlocks = 16
)

// read reports new text, oldest first. more says that its turn ran out.
func (l *Log) read() (more bool, err error) {
	defer l.rest()
	blocks := 0
	for i, c := range l.cursors {
		for c.Offset < c.Size && !c.Finished && blocks < turnBlocks && !l.disturbed && err == nil {
			err = l.readBlock(l.partsOfLine(i))
			blocks++
		}
	}
	more = blocks == turnBlocks
	if !more && !l.disturbed && err == nil {
		l.retire()
	}
	return more, err
}

// partsOfLine returns the cursor at index, after those in which its unfinished line
// began. A copy and truncation can come in the middle of a line.
func (l *Log) partsOfLine(index int) (parts []*cursor) {
	c := l.cursors[index]
	for _, earlier := range l.cursors[:index] {
		if c.Held == c.Offset && earlier.Copy && earlier.Held > 0 {
			parts = append(parts, earlier)
		}
	}
	return append(parts, c)
}

func (l *Log) readBlock(parts []*cursor) error {
	c := parts[len(parts)-1]
	text, err := l.set.reader.next(parts)
	news := News{Text: &text}
	switch {
	case errors.Is(err, errMoved):
		l.disturbed = true
		return nil
	case err != nil && c == l.current:
		return err
	case err != nil:
		dropHeld(parts)
		c.finish()
		news = News{Gaps: []string{"cannot read " + c.file.path + ": " + spell.Error(err)}}
	case c.Unproven:
		news.Doubt = filepath.Base(c.file.path) + " appeared while " + l.Label + " was empty, and is not proven to be its rotation, so its lines decide nothing"
	case text.Unproven && len(text.Block) > 0:
		news.Gaps = []string{"the first line of " + l.Label + " may not belong to the half line before it"}
	}
	l.set.report(l, news)
	return nil
}

// flush reports the unfinished line of the cursor at index as if it had ended,
// unless --from end said to ignore it. Only one that has ended for good may decide.
func (l *Log) flush(index int, ended bool, doubt string) {
	parts := l.partsOfLine(index)
	if slices.ContainsFunc(parts, func(c *cursor) bool { return c.Held > 0 && c.Offset > c.Origin }) {
		text := l.set.reader.flush(parts)
		text.Unproven = !ended || anyUnproven(parts)
		l.set.report(l, News{Text: &text, Doubt: doubt})
		l.rest()
	}
}

// retire finishes the files that have left the path and will not grow.
func (l *Log) retire() {
	for i, c := range l.cursors {
		if c == l.current || c.Finished || c.Offset < c.Size || c.Copy && c.Held > 0 {
			continue
		}
		// Thousands of a pattern's matches may come and go, so those are not kept for their writers.
		isKept := l.isOrphan(i) && !l.Matched
		isAbandoned := c.file.nameless && !isKept && time.Since(c.activeAt) >= deletedQuiet
		if c.Copy || IsCompressed(c.file.path) || isAbandoned || !l.isRecent(i) {
			if c.Held > 0 {
				l.flush(i, false, filepath.Base(c.file.path)+" ends in half a line, and such lines decide nothing")
			}
			c.finish()
			l.set.report(l, News{})
		}
	}
}

// SkipToEnd makes reading begin with the line that is being written at the path, looking
// up to span bytes back for its start. With forget, LookBack never goes before here.
func (l *Log) SkipToEnd(span int64, forget bool) {
	defer l.rest()
	c := l.current
	if c == nil || c.file.open() != nil {
		return
	}
	c.Offset = c.Size
	c.Tail = c.file.tailHash(c.Offset)
	if forget {
		c.Origin = c.Offset
	}
	c.Held = l.set.reader.lookBack(c, min(span, line.BlockSize), func(line.Text, bool) bool { return true })
}

// LookBack passes on up to span bytes of the whole lines that were read or skipped last, until
// each returns false. The last piece has the unfinished line. It returns when their file was written.
func (l *Log) LookBack(span int64, each func(text line.Text, last bool) bool) (modified int64) {
	defer l.rest()
	for _, c := range slices.Backward(l.cursors) {
		if c.file.path != "" && c.Offset > c.Origin && !c.Unproven {
			// The line end before the origin shows that a whole line starts there.
			l.set.reader.lookBack(c, min(span, c.Offset-c.Origin+1), each)
			return c.Modified
		}
	}
	return 0
}
