package follow

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"evt/internal/state"
	"evt/internal/subject"
)

const (
	// maxOpen is how many files of one name are read at once: a writer may stay
	// on a file through several rotations.
	maxOpen = 8
	// rotatedQuiet is how long a rotated file is silent before its unfinished line is judged.
	rotatedQuiet = 2 * time.Second
	// deletedQuiet is how long a deleted file is silent before its space is given back.
	deletedQuiet = time.Minute
	// turnBlocks is how much one name reads before the others get their turn.
	turnBlocks = 16
)

// A name is a followed path, and the files that have been behind it.
type name struct {
	follow *Subject
	index  int
	path   string

	// open is oldest first. current, if the path exists, is its last.
	open    []*logFile
	current *logFile
	past    []state.Mark
	// lost holds the places of open files whose text is no longer where it was.
	lost []lostFile
	// searched is when the folder was last searched for rotated files.
	searched time.Time

	// failure is why the path cannot be opened, since failingSince.
	failure      error
	failingSince time.Time
	// noted says that the reader knows of this spell of absence.
	noted bool
}

type lostFile struct {
	state.Mark
	// was is the file as last read, or nil if that was by an earlier watch.
	was *logFile
	// expected says that it had been rotated already, so was due to be cleaned up.
	expected bool
}

func (n *name) position() state.Position {
	p := state.Position{Past: n.past}
	for _, f := range n.open {
		p.Open = append(p.Open, f.mark())
	}
	for _, lost := range n.lost {
		p.Open = append(p.Open, lost.Mark)
	}
	return p
}

// reopen finds out which file the path names now, and reports whether that changed.
func (n *name) reopen() (changed bool) {
	// Opening, unlike stat, makes NFS ask the server.
	f, err := openLog(n.path)
	if err == nil || n.failure == nil || errors.Is(err, fs.ErrNotExist) != errors.Is(n.failure, fs.ErrNotExist) {
		n.failingSince, n.noted = time.Now(), false
	}
	n.failure = err
	if f != nil {
		f = n.admit(f)
	}
	if f == n.current {
		return false
	}
	if n.current != nil {
		n.current.active = time.Now()
	}
	if n.current = f; f != nil {
		n.open = append(slices.DeleteFunc(n.open, func(other *logFile) bool { return other == f }), f)
	}
	return true
}

// admit returns f if it is new, the open file that it is, or nil if another
// name reads it, as when app.log and app.log.1 are both followed.
func (n *name) admit(f *logFile) *logFile {
	owner, known := n.follow.reading(f)
	if known == nil {
		f.resolve()
		return f
	}
	if f.close(); owner != n {
		return nil
	}
	return known
}

// read reports new text, oldest file first. more says that its turn ran out.
func (n *name) read() (more bool, err error) {
	if n.reopen() || len(n.lost) > 0 || n.current == nil && n.folderChanged() {
		n.findRotated()
	}
	for i, blocks := 0, 0; i < len(n.open); {
		f := n.open[i]
		data, err := f.peek()
		switch {
		case errors.Is(err, errRewritten):
			n.findRotated()
			i = 0
		case err != nil:
			return false, err
		// A file of which nothing was read shows no sign of a copy and truncation.
		case f == n.current && f.offset == 0 && n.folderChanged() && (n.findRotated() || f != n.current):
			i = 0
		case len(data) == 0:
			i++
		default:
			if blocks++; !n.report(f.take(data)) || blocks == turnBlocks {
				return true, nil
			}
		}
	}
	n.retire()
	return false, nil
}

func (n *name) report(text subject.Text) bool {
	return n.follow.turn(func() {
		n.follow.feed.Take(n.path, text)
		n.store()
	})
}

// store is called within a turn. Storing changes the folder, which brings another look: only news may store.
func (n *name) store() {
	was, at := &n.follow.State.Follow.Positions[n.index], n.position()
	if !slices.Equal(was.Open, at.Open) || !slices.Equal(was.Past, at.Past) {
		*was = at
		n.follow.feed.Advanced()
	}
}

// flush reports a file's unfinished line, unless --from end said to ignore it.
func (n *name) flush(f *logFile) {
	if f.offset <= f.origin {
		return
	}
	if block := f.splitter.Flush(); len(block) > 0 {
		n.report(subject.TextOf(f.splitter, block))
	}
}

// finish reports the unfinished lines, now that nobody will end them.
func (n *name) finish() {
	for _, f := range n.open {
		n.flush(f)
	}
}

// retire winds down the rotated files, all of which were just read to their end.
func (n *name) retire() {
	for _, f := range slices.Clone(n.open) {
		if f == n.current {
			continue
		}
		quiet := time.Since(f.active)
		closing := len(n.open) > maxOpen || quiet > deletedQuiet && f.unlinked()
		if closing || quiet > rotatedQuiet {
			n.flush(f)
		}
		if closing {
			n.open = slices.DeleteFunc(n.open, func(other *logFile) bool { return other == f })
			n.past = append(slices.Clone(n.past), f.mark())
			f.close()
			n.follow.turn(n.store)
		}
	}
}

// reading returns the open file that is the same as f, and its name.
func (f *Subject) reading(file *logFile) (*name, *logFile) {
	for _, n := range f.names {
		for _, open := range n.open {
			if os.SameFile(open.info, file.info) {
				return n, open
			}
		}
	}
	return nil, nil
}
