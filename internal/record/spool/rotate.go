package spool

import (
	"errors"
	"io/fs"
	"os"
)

// Limit is how many of its newest bytes a job's log, or a watch's saved lines, keep.
const Limit = 256 << 20

// olderSuffix names the file that holds the older half of saved lines.
const olderSuffix = ".1"

// A Rotation says how a File keeps only its newest text. It is cut into segments
// of exactly SegmentBytes, so that an offset says which one has it, and only one
// older segment is kept.
type Rotation struct {
	// SegmentBytes is 0 for a file that grows without limit.
	SegmentBytes int64
	// OlderPath says where a full segment goes. Segments count from 0.
	OlderPath func(segment int64) string
	// BeforeDrop is called before the older segment is deleted.
	BeforeDrop func(path string)
}

// A File is appended to. After a write that failed, as on a full disk, a later one may succeed.
type File struct {
	rotation Rotation
	path     string
	// file is nil if the next segment could not be made.
	file *os.File
	// segment is the number of the file at path, which holds size bytes.
	segment, size int64
}

// Rotate takes over a file that is open for appending at path. written is how much all its segments have had.
func Rotate(file *os.File, path string, written int64, rotation Rotation) *File {
	f := &File{rotation: rotation, path: path, file: file, size: written}
	if written > 0 && rotation.SegmentBytes > 0 {
		// A segment that is exactly full moves aside only at the next write.
		f.segment = (written - 1) / rotation.SegmentBytes
		f.size = written - f.segment*rotation.SegmentBytes
	}
	return f
}

// Bound makes an empty file of saved lines keep only its newest limit bytes; 0 is no limit.
func Bound(file *os.File, limit int64) *File {
	return Rotate(file, file.Name(), 0, Rotation{
		SegmentBytes: limit / 2,
		OlderPath:    func(int64) string { return file.Name() + olderSuffix },
		BeforeDrop:   func(string) {},
	})
}

// Older returns the path of what a Bound file has moved aside from path, or "".
func Older(path string) string {
	if _, err := os.Lstat(path + olderSuffix); err != nil {
		return ""
	}
	return path + olderSuffix
}

// Name returns the path of the newest text.
func (f *File) Name() string { return f.path }

// Written returns how many bytes all segments have had.
func (f *File) Written() int64 { return f.segment*f.rotation.SegmentBytes + f.size }

func (f *File) Write(text []byte) (written int, err error) {
	for written < len(text) {
		if err := f.makeRoom(); err != nil {
			return written, err
		}
		piece := text[written:]
		if room := f.rotation.SegmentBytes - f.size; room > 0 && room < int64(len(piece)) {
			piece = piece[:room]
		}
		n, err := f.file.Write(piece)
		written += n
		f.size += int64(n)
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

func (f *File) makeRoom() (err error) {
	if f.size > 0 && f.size == f.rotation.SegmentBytes {
		if err := f.moveAside(); err != nil {
			return err
		}
	}
	if f.file == nil {
		f.file, err = Append(f.path)
	}
	return err
}

func (f *File) moveAside() error {
	older := f.rotation.OlderPath(f.segment)
	oldest := f.rotation.OlderPath(f.segment - 1)
	if f.segment > 0 {
		f.rotation.BeforeDrop(oldest)
	}
	if err := os.Rename(f.path, older); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if oldest != older {
		_ = os.Remove(oldest)
	}
	_ = f.file.Close()
	f.file = nil
	f.segment++
	f.size = 0
	return nil
}
