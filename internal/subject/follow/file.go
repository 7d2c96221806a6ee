package follow

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"evt/internal/kind"
	"evt/internal/spool"
	"evt/internal/state"
)

const (
	// printBytes is how much of a file's start, and of what was read last, must
	// stay the same for it to count as the same text.
	printBytes = 256
	// maxUnpacked is the most text that is taken from a compressed rotation.
	maxUnpacked = 4 << 30
	gzipSuffix  = ".gz"
)

// An identity tells a file from all others that exist at the same time.
type identity struct {
	state.FileID
	device uint64
}

// A sighting is a file as it was when it was opened.
type sighting struct {
	identity
	path           string
	size, modified int64
}

func (s sighting) compressed() bool { return strings.HasSuffix(s.path, gzipSuffix) }

// A file is open for reading.
type file struct {
	*os.File
	sighting
	// unpacked says that File is a private copy of the text, and size its size.
	unpacked bool
	// spare, if set, counts the descriptors that may stay open, of which this took one.
	spare *int
}

func absent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) }

func sysStat(info fs.FileInfo) *syscall.Stat_t {
	stat, _ := info.Sys().(*syscall.Stat_t)
	return stat
}

// openFile also makes NFS ask the server, which a stat would not.
func openFile(path string) (*file, error) {
	// O_NONBLOCK keeps a FIFO from holding up the open.
	opened, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	info, err := opened.Stat()
	switch {
	case err != nil:
	case info.IsDir():
		err = errors.New("it is a folder; name the files in it")
	case !info.Mode().IsRegular():
		err = errors.New("it is not a regular file; give it to evt on standard input")
	default:
		return &file{File: opened, sighting: sighting{identityOf(opened, info), path, info.Size(), info.ModTime().UnixNano()}}, nil
	}
	_ = opened.Close()
	return nil, err
}

func identityOf(opened *os.File, info fs.FileInfo) identity {
	stat := sysStat(info)
	return identity{state.FileID{Inode: stat.Ino, Born: bornAt(opened, stat)}, uint64(stat.Dev)} //nolint:unconvert,nolintlint // Its type differs between systems.
}

var errMoved = errors.New("the file is no longer as it was")

// reopen returns the file's text, unless another file has its path by now.
func (s sighting) reopen(unpack bool) (*file, error) {
	f, err := openFile(s.path)
	switch {
	case absent(err):
		return nil, errMoved
	case err != nil:
		return nil, err
	case f.identity != s.identity:
		f.close()
		return nil, errMoved
	case !unpack:
		return f, nil
	}
	defer f.close()
	packed, err := gzip.NewReader(f)
	if err != nil {
		return nil, err
	}
	text := &file{sighting: f.sighting, unpacked: true}
	if text.File, err = spool.Scratch(); err != nil {
		return nil, err
	}
	if text.size, err = io.CopyN(text.File, packed, maxUnpacked); !errors.Is(err, io.EOF) {
		text.close()
		return nil, cmp.Or(err, errors.New("it holds more than 4 GiB"))
	}
	return text, nil
}

func (f *file) close() {
	if f == nil {
		return
	}
	if _ = f.Close(); f.spare != nil {
		*f.spare++
		f.spare = nil
	}
}

// update takes the file's size and time anew, and reports whether it still has a name.
func (f *file) update() (linked bool) {
	info, err := f.Stat()
	if err != nil || f.unpacked {
		return false
	}
	f.size, f.modified = info.Size(), info.ModTime().UnixNano()
	return sysStat(info).Nlink > 0
}

// A fingerprint is the first and the last bytes before some offset.
type fingerprint struct{ head, tail []byte }

func (p fingerprint) equal(other fingerprint) bool {
	return bytes.Equal(p.head, other.head) && bytes.Equal(p.tail, other.tail)
}

// extend moves the fingerprint past further bytes.
func (p *fingerprint) extend(data []byte) {
	p.head = slices.Concat(p.head, data[:min(len(data), printBytes-len(p.head))])
	p.tail = slices.Concat(p.tail[max(0, min(len(p.tail), len(p.tail)+len(data)-printBytes)):], data[max(0, len(data)-printBytes):])
}

// stamp puts the fingerprint's hashes in a mark.
func (p fingerprint) stamp(m state.Mark) state.Mark {
	m.Head, m.Tail = kind.Exact(p.head), kind.Exact(p.tail)
	return m
}

// printAt reads a fingerprint, which comes out short if the file is.
func (f *file) printAt(offset int64) fingerprint {
	size := min(offset, printBytes)
	read := func(at int64) []byte {
		text := make([]byte, size)
		n, _ := f.ReadAt(text, at)
		return text[:n]
	}
	return fingerprint{read(0), read(offset - size)}
}

// holds reports whether the file has the text that was read up to a mark.
func (f *file) holds(m state.Mark) bool {
	p := f.printAt(m.Offset)
	found := p.stamp(m)
	return int64(len(p.tail)) == min(m.Offset, printBytes) && found.Head == m.Head && found.Tail == m.Tail
}

// end returns a mark at the end of the file.
func (f *file) end() state.Mark {
	return f.printAt(f.size).stamp(state.Mark{FileID: f.FileID, Offset: f.size, Modified: f.modified})
}
