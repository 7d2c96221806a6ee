package follow

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"evt/internal/kind"
	"evt/internal/line"
	"evt/internal/state"
	"evt/internal/subject"
)

// printBytes is how much of a file's start, and of what was read last, must
// stay the same for it to count as the same text.
const printBytes = 256

var errRewritten = errors.New("the file was truncated")

// A fingerprint is the first and the last bytes before some offset.
type fingerprint struct{ head, tail []byte }

func (p fingerprint) equal(other fingerprint) bool {
	return bytes.Equal(p.head, other.head) && bytes.Equal(p.tail, other.tail)
}

// A logFile is one file that bears, or once bore, a followed name.
type logFile struct {
	file *os.File
	// info is from when it was opened.
	info fs.FileInfo
	id   state.FileID
	// path is where it was opened, after symlinks.
	path string

	splitter *line.Splitter
	// offset bytes were read, and print is what they began and ended with.
	offset int64
	print  fingerprint
	origin int64
	// active is when it last grew or lost its name.
	active time.Time
}

// openLog opens a file to be read from its start.
func openLog(path string) (*logFile, error) {
	// O_NONBLOCK keeps a FIFO from holding up the open.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	switch {
	case err != nil:
	case info.IsDir():
		err = errors.New("it is a folder; name the files in it")
	case !info.Mode().IsRegular():
		err = errors.New("it is not a regular file; give it to evt on standard input")
	default:
		stat := sysStat(info)
		return &logFile{
			file: file, info: info, id: state.FileID{Inode: stat.Ino, Born: bornAt(file, stat)}, path: path,
			splitter: line.NewSplitter(), active: time.Now(),
		}, nil
	}
	_ = file.Close()
	return nil, err
}

func sysStat(info fs.FileInfo) *syscall.Stat_t {
	stat, _ := info.Sys().(*syscall.Stat_t)
	return stat
}

func (f *logFile) close() { _ = f.file.Close() }

// resolve pins the file's real path, where its rotated forms will be.
func (f *logFile) resolve() {
	if path, err := filepath.EvalSymlinks(f.path); err == nil {
		f.path = path
	}
	if path, err := filepath.Abs(f.path); err == nil {
		f.path = path
	}
}

func (f *logFile) unlinked() bool {
	info, err := f.file.Stat()
	return err != nil || sysStat(info).Nlink == 0
}

// printAt reads a fingerprint, which comes out short if the file is.
func (f *logFile) printAt(offset int64) fingerprint {
	size := min(offset, printBytes)
	read := func(at int64) []byte {
		text := make([]byte, size)
		n, _ := f.file.ReadAt(text, at)
		return text[:n]
	}
	return fingerprint{read(0), read(offset - size)}
}

func (f *logFile) rewritten() bool { return !f.print.equal(f.printAt(f.offset)) }

// holds reports whether the file has the text that was read up to a mark.
func (f *logFile) holds(m state.Mark) bool {
	p := f.printAt(m.Offset)
	return kind.Exact(p.head) == m.Head && kind.Exact(p.tail) == m.Tail
}

func (f *logFile) mark() state.Mark {
	return state.Mark{
		FileID: f.id, Dir: filepath.Dir(f.path),
		Offset: f.offset, Held: int64(f.splitter.Held()), Origin: f.origin,
		Head: kind.Exact(f.print.head), Tail: kind.Exact(f.print.tail),
	}
}

// seek makes reading go on at offset.
func (f *logFile) seek(offset int64) {
	f.offset, f.print = offset, f.printAt(offset)
	f.restartSplitter(offset)
}

// resumeAt makes reading go on with the line that was unfinished at a mark.
func (f *logFile) resumeAt(m state.Mark) {
	f.origin = m.Origin
	f.seek(m.Offset - m.Held)
}

func (f *logFile) restartSplitter(offset int64) {
	if f.splitter.Restart(); offset > 0 {
		f.splitter.Resume(f.print.head)
	}
}

// peek reads new bytes into the splitter's space, for take to accept.
func (f *logFile) peek() ([]byte, error) {
	space := f.splitter.Space()
	n, err := f.file.ReadAt(space, f.offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	// Checking after the read catches a truncation at any time before it, even
	// if the file has since grown past the offset.
	if f.rewritten() {
		return nil, errRewritten
	}
	return space[:n], nil
}

func (f *logFile) take(data []byte) subject.Text {
	p := &f.print
	p.head = append(p.head, data[:min(len(data), printBytes-len(p.head))]...)
	p.tail = append(p.tail, data[max(0, len(data)-printBytes):]...)
	p.tail = p.tail[max(0, len(p.tail)-printBytes):]
	f.offset, f.active = f.offset+int64(len(data)), time.Now()
	return subject.TextOf(f.splitter, f.splitter.Take(len(data)))
}

// replay reads the whole lines in up to span bytes before the offset. It leaves
// an unfinished last line in the splitter, and passes that on with no Block.
func (f *logFile) replay(span int64, each func(subject.Text) bool) {
	// An even offset keeps UTF-16 in step.
	at := max(0, f.offset-span) &^ 1
	f.restartSplitter(at)
	for partial := at > 0; at < f.offset; {
		space := f.splitter.Space()
		n, _ := f.file.ReadAt(space[:min(int64(len(space)), f.offset-at)], at)
		if n == 0 {
			break
		}
		at += int64(n)
		block := f.splitter.Take(n)
		if partial && len(block) > 0 {
			block, partial = block[bytes.IndexByte(block, '\n')+1:], false
		}
		if !each(subject.Text{Block: block}) {
			return
		}
	}
	each(subject.Text{Unfinished: f.splitter.Unfinished()})
}
