package follow

import (
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"evt/internal/kind"
	"evt/internal/spool"
	"evt/internal/state"
)

const (
	// sampleBytes is how much of a file's start, and of what was read last, must
	// stay the same for it to count as the same text.
	sampleBytes = 256
	// maxUnpacked is the most text that is taken from a compressed rotation.
	maxUnpacked = 4 << 30
)

var errMoved = errors.New("the file is no longer as it was")

// IsCompressed reports the name of a file that is no text. Of these, only a gzipped rotation is read.
func IsCompressed(path string) bool {
	return slices.Contains([]string{".gz", ".xz", ".zst", ".bz2", ".lz4", ".zip"}, filepath.Ext(path))
}

// An inode tells a file from all others that exist at the same time.
type inode struct{ device, number uint64 }

func inodeOf(info fs.FileInfo) inode {
	stat := sysStat(info)
	return inode{uint64(stat.Dev), stat.Ino} //nolint:unconvert,nolintlint // Its type differs between systems.
}

// fileInfo describes a file as it was when it was last looked at.
type fileInfo struct {
	inode          inode
	path           string
	size, modified int64
}

func infoOf(path string, info fs.FileInfo) fileInfo {
	return fileInfo{inodeOf(info), path, info.Size(), info.ModTime().UnixNano()}
}

// A file is open for reading.
type file struct {
	*os.File
	fileInfo
	id state.FileID
	// unpacked says that File is a private copy of a compressed file's text, and size that text's.
	unpacked bool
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
		stat := sysStat(info)
		return &file{File: opened, fileInfo: infoOf(path, info), id: state.FileID{Inode: stat.Ino, Born: bornAt(opened, stat)}}, nil
	}
	_ = opened.Close()
	return nil, err
}

// reopen returns a file's text, or errMoved if the file no longer has that path.
func reopen(path string, want inode) (*file, error) {
	f, err := openFile(path)
	switch {
	case isAbsent(err):
		return nil, errMoved
	case err != nil:
		return nil, err
	case f.inode != want:
		f.close()
		return nil, errMoved
	case IsCompressed(path):
		defer f.close()
		return f.unpack()
	}
	return f, nil
}

func (f *file) unpack() (*file, error) {
	packed, err := gzip.NewReader(f)
	if err != nil {
		return nil, err
	}
	scratch, err := spool.Scratch()
	if err != nil {
		return nil, err
	}
	text := &file{File: scratch, fileInfo: f.fileInfo, id: f.id, unpacked: true}
	text.size, err = io.CopyN(scratch, packed, maxUnpacked)
	if !errors.Is(err, io.EOF) {
		text.close()
		return nil, cmp.Or(err, errors.New("it holds more than 4 GiB"))
	}
	return text, nil
}

func (f *file) close() {
	if f != nil {
		_ = f.Close()
	}
}

// refresh takes the file's size and time anew, and reports whether it has lost its last name.
func (f *file) refresh() (deleted bool) {
	info, err := f.Stat()
	if err != nil || f.unpacked {
		return true
	}
	f.size = info.Size()
	f.modified = info.ModTime().UnixNano()
	return sysStat(info).Nlink == 0
}

// bytesAt comes out short if the file is.
func (f *file) bytesAt(offset, size int64) []byte {
	text := make([]byte, size)
	n, _ := f.ReadAt(text, offset)
	return text[:n]
}

func (f *file) headHash(size int64) kind.Kind { return kind.Exact(f.bytesAt(0, size)) }

// tailHash hashes the last bytes before offset.
func (f *file) tailHash(offset int64) kind.Kind {
	size := min(offset, sampleBytes)
	return kind.Exact(f.bytesAt(offset-size, size))
}

// markAt returns the mark of a reader that has come as far as offset.
func (f *file) markAt(offset int64) state.Mark {
	seen := min(offset, sampleBytes)
	return state.Mark{Seen: seen, Head: f.headHash(seen), Offset: offset, Tail: f.tailHash(offset)}
}

// holds reports whether the file has all the bytes that a mark knows of.
func (f *file) holds(m state.Mark) bool {
	return f.headHash(m.Seen) == m.Head && f.tailHash(m.Offset) == m.Tail
}

func sysStat(info fs.FileInfo) *syscall.Stat_t {
	stat, _ := info.Sys().(*syscall.Stat_t)
	return stat
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func absolute(path string) string {
	whole, _ := filepath.Abs(path)
	return whole
}

// realPath returns an absolute path without symlinks, as far as it exists.
func realPath(path string) string {
	path = absolute(path)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	dir := filepath.Dir(path)
	if dir == path {
		return path
	}
	return filepath.Join(realPath(dir), filepath.Base(path))
}
