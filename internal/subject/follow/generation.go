package follow

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"time"

	"evt/internal/kind"
	"evt/internal/line"
	"evt/internal/state"
)

// A generation is the text that a followed name had between two rotations,
// wherever that is now.
type generation struct {
	// Mark is how far it was read. Its hashes are those of print, once that is known.
	state.Mark
	print fingerprint
	seen  sighting
	// file is nil while no descriptor can be spared, and until a saved mark is located.
	file *file
	// pinned is what it is known to begin with, read or not. glimpsed is what the last
	// glance saw there, which is of this generation only if no copy has appeared since.
	pinned, glimpsed []byte
	// standIn is the copy in which a later watch finds it, once its own file is deleted.
	standIn state.FileID
	// target is how far it is to be read.
	target int64
	// active is when it last grew or lost its name.
	active           time.Time
	deleted, located bool
}

func (g *generation) mark() state.Mark {
	if !g.located {
		return g.Mark
	}
	m := g.print.stamp(g.Mark)
	m.Modified = g.seen.modified
	m.FileID = cmp.Or(g.standIn, g.FileID)
	if m.Seen, m.Start = 0, 0; int64(len(g.pinned)) > g.Offset {
		m.Seen, m.Start = int64(len(g.pinned)), kind.Exact(g.pinned)
	}
	return m
}

// proof returns a mark that only this generation's text holds, unless that was empty.
func (g *generation) proof() state.Mark {
	m := g.mark()
	if m.Seen > 0 {
		m.Offset, m.Head, m.Tail = m.Seen, m.Start, m.Start
	}
	return m
}

// movedTo returns the generation as it is in a file that holds its mark.
func (g generation) movedTo(f *file) *generation {
	g.FileID, g.Dir, g.seen, g.print = f.FileID, filepath.Dir(f.path), f.sighting, f.printAt(g.Offset)
	g.file, g.deleted, g.located, g.Compressed = nil, false, true, f.unpacked
	g.pinned, g.glimpsed, g.standIn = f.printAt(f.size).head, nil, state.FileID{}
	return &g
}

func (g *generation) open() (err error) {
	if g.file == nil {
		g.file, err = g.seen.reopen(g.Compressed)
	}
	return err
}

func (g *generation) close() {
	g.file.close()
	g.file = nil
}

// rest closes the file, unless a descriptor can be spared: an open file can be
// read to its end whatever becomes of its name.
func (g *generation) rest(spare *int) {
	switch {
	case g.file == nil, g.file.spare != nil, g.file.unpacked && g.Offset < g.seen.size && g.Offset > 0:
	case *spare > 0:
		*spare--
		g.file.spare = spare
	default:
		g.close()
	}
}

// refresh takes its size anew, and reports whether it is intact and where it was.
func (g *generation) refresh() bool {
	if !g.located || g.Compressed {
		return g.located
	}
	if g.open() != nil {
		return false
	}
	wasDeleted := g.deleted
	g.deleted = !g.file.update()
	unchanged := g.file.size == g.seen.size && g.file.modified == g.seen.modified && settled(g.seen.modified)
	if g.file.size < g.Offset || !unchanged && !g.file.holds(g.proof()) {
		return false
	}
	if g.seen.size, g.seen.modified = g.file.size, g.file.modified; int64(len(g.pinned)) < min(g.seen.size, printBytes) {
		g.glimpsed = g.file.printAt(g.seen.size).head
	}
	return g.deleted == wasDeleted
}

// pin takes the last glimpse for proof. A truncation just now must not wipe that out.
func (g *generation) pin() {
	if bytes.HasPrefix(g.glimpsed, g.pinned) {
		g.pinned = g.glimpsed
	}
}

// settled reports a file time so old that a further change would show in it.
func settled(modified int64) bool { return time.Since(time.Unix(0, modified)) > clockSlack }

// A reader reads any number of generations through one buffer.
type reader struct {
	splitter *line.Splitter
	// owner is the generation whose unfinished line the splitter holds.
	owner *generation
}

// startAt prepares the splitter for a generation's bytes from offset on.
func (r *reader) startAt(g *generation, offset int64) {
	r.owner = nil
	if r.splitter.Restart(); offset > 0 {
		r.splitter.Resume(g.print.head)
	}
}

// load makes the splitter hold the unfinished line of the last generation in
// chain, which may have begun in those before it.
func (r *reader) load(chain []*generation) error {
	g := chain[len(chain)-1]
	if r.owner == g {
		return g.open()
	}
	r.startAt(chain[0], chain[0].Offset-chain[0].Held)
	for _, part := range chain {
		if err := part.open(); err != nil {
			return err
		}
		if part.Held > 0 && part.Held <= int64(len(part.print.tail)) {
			r.splitter.Take(copy(r.splitter.Space(), part.print.tail[int64(len(part.print.tail))-part.Held:]))
			continue
		}
		held := io.NewSectionReader(part.file, part.Offset-part.Held, part.Held)
		if err := line.Drain(held, r.splitter, func(line.Text) bool { return true }); !errors.Is(err, io.EOF) {
			return err
		}
	}
	r.owner = g
	return nil
}

// next reads on in the last generation of chain.
func (r *reader) next(chain []*generation) (text line.Text, err error) {
	if err := r.load(chain); err != nil {
		return text, err
	}
	g, space := chain[len(chain)-1], r.splitter.Space()
	n, err := g.file.ReadAt(space[:min(int64(len(space)), g.target-g.Offset)], g.Offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return text, err
	}
	// Checking after the read catches a truncation at any time before it, even
	// if the file has since grown past the offset.
	expected := g.pinned[min(g.Offset, int64(len(g.pinned))):]
	if n == 0 || !g.print.equal(g.file.printAt(g.Offset)) || !bytes.HasPrefix(space[:n], expected[:min(n, len(expected))]) {
		r.owner = nil
		return text, errMoved
	}
	// A line that began in an unproven file decides nothing, so it is taken alone.
	unproven := firstUnproven(chain) != nil
	if end := bytes.IndexByte(space[:n], '\n'); end >= 0 && unproven && !g.Unproven {
		n = end + 1
	}
	g.print.extend(space[:n])
	g.Offset, g.active = g.Offset+int64(n), time.Now()
	text = line.TextOf(r.splitter, r.splitter.Take(n))
	held := int64(r.splitter.Held())
	g.Held = g.Offset
	for _, part := range slices.Backward(chain) {
		part.Held = min(held, part.Held)
		held -= part.Held
	}
	text.Unproven = unproven
	return text, nil
}

func firstUnproven(chain []*generation) *generation {
	if i := slices.IndexFunc(chain, func(part *generation) bool { return part.Unproven }); i >= 0 {
		return chain[i]
	}
	return nil
}

// flush takes the unfinished line of chain's last generation as if it had ended.
func (r *reader) flush(chain []*generation) (text line.Text) {
	if r.load(chain) == nil {
		text = line.TextOf(r.splitter, r.splitter.Flush())
	}
	for _, part := range chain {
		part.Held = 0
	}
	r.owner = nil
	return text
}

// lookBack passes on the whole lines in up to span bytes before a generation's
// offset, the last of them with the unfinished one. It returns that one's size.
func (r *reader) lookBack(g *generation, span int64, each func(text line.Text, last bool) bool) (held int64) {
	// An even offset keeps UTF-16 in step.
	at := max(0, g.Offset-span) &^ 1
	r.startAt(g, at)
	for whole := line.WholeLines(at > 0); at < g.Offset && g.open() == nil; {
		// The last piece is the large one, so that a trace is whole in it.
		space := r.splitter.Space()
		n, _ := g.file.ReadAt(space[:(g.Offset-at-1)%int64(len(space))+1], at)
		if n == 0 {
			break
		}
		at += int64(n)
		text := line.TextOf(r.splitter, whole(r.splitter.Take(n)))
		if !each(text, at == g.Offset) {
			break
		}
	}
	return int64(r.splitter.Held())
}
