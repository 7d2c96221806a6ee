package tail

import (
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"

	"evt/internal/record/spool"
	"evt/internal/record/state"
	"evt/internal/sys/fsutil"
	"evt/internal/text/kind"
)

const (
	// sampleBytes is how much of a file's start, and of what was read last, must
	// stay the same for it to count as the same text.
	sampleBytes = 256
	// maxUnpacked is the most text that is taken from a compressed rotation.
	maxUnpacked = 4 << 30
)

var errMoved = errors.New("the file is no longer as it was")

// An inode tells a file from all others that exist at the same time.
type inode struct{ device, number uint64 }

func inodeOf(info fs.FileInfo) inode {
	stat := fsutil.Stat(info)
	return inode{uint64(stat.Dev), stat.Ino} //nolint:unconvert,nolintlint // Its type differs between systems.
}

// A file is a file as it was when it was last looked at.
type file struct {
	path           string
	id             state.FileID
	inode          inode
	size, modified int64
	// text is nil while the file is closed.
	text *os.File
	// nameless says that text cannot be opened again: it is deleted, or unpacked from the file.
	nameless bool
}

func newFile(path string, info fs.FileInfo) *file {
	stat := fsutil.Stat(info)
	id := state.FileID{Inode: stat.Ino, Born: bornAt(path, stat)}
	return &file{path: path, id: id, inode: inodeOf(info), size: info.Size(), modified: info.ModTime().UnixNano()}
}

// statFile returns a closed file, which has only its path if no regular file is there.
func statFile(path string) *file {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return &file{path: path}
	}
	return newFile(path, info)
}

// openFile also makes NFS ask the server, which a stat would not.
func openFile(path string) (*file, error) {
	text, info, err := fsutil.OpenRegular(path)
	if err != nil {
		return nil, err
	}
	f := newFile(path, info)
	f.text = text
	return f, nil
}

// open gives the file its text, unpacked if need be. It returns errMoved if the file has left its path.
func (f *file) open() error {
	if f.text != nil {
		return nil
	}
	now, err := openFile(f.path)
	if err != nil && !fsutil.IsAbsent(err) {
		return err
	}
	if err != nil || now.id != f.id {
		now.close()
		return errMoved
	}
	*f = *now
	if IsCompressed(f.path) {
		return f.unpack()
	}
	return nil
}

// unpack puts a private copy of the text in place of the open file, or closes it.
func (f *file) unpack() error {
	packed := f.text
	defer packed.Close()
	f.text = nil
	unpacker, err := gzip.NewReader(packed)
	if err != nil {
		return err
	}
	f.text, err = spool.Scratch()
	if err != nil {
		return err
	}
	f.size, err = io.CopyN(f.text, unpacker, maxUnpacked)
	if !errors.Is(err, io.EOF) {
		f.close()
		return cmp.Or(err, errors.New("it holds more than 4 GiB"))
	}
	f.nameless = true
	return nil
}

func (f *file) close() {
	if f != nil && f.text != nil {
		_ = f.text.Close()
		f.text = nil
		f.nameless = false
	}
}

// rest closes a file that can be opened again.
func (f *file) rest() {
	if !f.nameless {
		f.close()
	}
}

// test reports whether the file can be read, and passes check.
func (f *file) test(check func(*file) bool) bool {
	if f.text == nil {
		defer f.rest()
	}
	return f.open() == nil && check(f)
}

// refresh takes an open file's size anew, and notices if it was deleted.
func (f *file) refresh() {
	if info, err := f.text.Stat(); err == nil {
		f.size = info.Size()
		f.nameless = fsutil.Stat(info).Nlink == 0
	}
}

// bytesAt comes out short if the file is.
func (f *file) bytesAt(offset, size int64) []byte {
	text := make([]byte, size)
	n, _ := f.text.ReadAt(text, offset)
	return text[:n]
}

func (f *file) headHash(size int64) kind.Kind { return kind.Exact(f.bytesAt(0, size)) }

// tailHash hashes the last bytes before offset.
func (f *file) tailHash(offset int64) kind.Kind {
	size := min(offset, sampleBytes)
	return kind.Exact(f.bytesAt(offset-size, size))
}

// end returns the mark of a reader that has read all of the file.
func (f *file) end() state.Mark {
	seen := min(f.size, sampleBytes)
	return state.Mark{Seen: seen, Head: f.headHash(seen), Offset: f.size, Tail: f.tailHash(f.size)}
}

// holds reports whether the file has all the bytes that a mark knows of.
func (f *file) holds(m state.Mark) bool {
	return f.headHash(m.Seen) == m.Head && f.tailHash(m.Offset) == m.Tail
}

func (f *file) startsWith(other *file) bool { return f.holds(other.end()) }
