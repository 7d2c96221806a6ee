// Package unpack opens a log that may be compressed, going by its content and not by its name.
package unpack

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

const (
	// sampleSize is how much of the start tells text from other data.
	sampleSize = 4096
	// maxWindow bounds the memory that a file may ask for. The strongest presets of xz and zstd keep within it.
	maxWindow = 128 << 20
	// maxLayers is how many times over a log may have been compressed.
	maxLayers = 3
)

// A NotTextError says that the input is neither text nor compressed text.
type NotTextError struct {
	// What is the sort of data, such as "a zip archive".
	What string
}

func (e *NotTextError) Error() string { return "it is " + e.What + ", not a log" }

// A compression is a format that Text reads.
type compression struct {
	name string
	open func(io.Reader) (io.Reader, error)
}

func compressionOf(start []byte) (c compression, ok bool) {
	has := func(at int, magic string) bool { return hasMagic(start, at, magic) }
	switch {
	case has(0, "\x1f\x8b"):
		return compression{"gzip", func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }}, true
	// pzstd starts with a frame that is to be skipped.
	case has(0, "\x28\xb5\x2f\xfd"), has(0, "\x50\x2a\x4d\x18"):
		return compression{"zstd", func(r io.Reader) (io.Reader, error) {
			return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxWindow(maxWindow))
		}}, true
	case has(0, "\xfd7zXZ\x00"):
		return compression{"xz", func(r io.Reader) (io.Reader, error) {
			return xz.ReaderConfig{DictCap: maxWindow}.NewReader(&xzSource{Reader: r})
		}}, true
	// A line of text may start with "BZh" too, so the mark of a block or of the end must follow.
	case has(0, "BZh") && (has(4, "1AY&SY") || has(4, "\x17rE8P\x90") || len(start) < 10 && !bytes.HasSuffix(start, []byte("\n"))):
		return compression{"bzip2", func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil }}, true
	}
	return compression{}, false
}

func hasMagic(start []byte, at int, magic string) bool {
	return len(start) >= at && bytes.HasPrefix(start[at:], []byte(magic))
}

// Text returns the text in input, which may be compressed with gzip, zstd, xz or bzip2.
// For any other binary data, the error is a *NotTextError.
func Text(input io.Reader) (io.Reader, error) {
	for range maxLayers + 1 {
		buffered := bufio.NewReaderSize(input, sampleSize)
		start, err := buffered.Peek(sampleSize)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		c, compressed := compressionOf(start)
		if !compressed {
			return buffered, checkText(buffered, start)
		}
		unpacked, err := c.open(buffered)
		if err != nil {
			return nil, c.explain(err)
		}
		input = &explainingReader{unpacked, c}
	}
	return nil, &NotTextError{"data that was compressed many times over"}
}

// An xzSource fails unless the data ends with the mark of a stream's end. The decoder
// takes a file that was cut between two blocks for a whole one.
type xzSource struct {
	io.Reader
	// last is the last two bytes, apart from the zeros that may pad a stream.
	last [2]byte
}

func (s *xzSource) Read(p []byte) (int, error) {
	n, err := s.Reader.Read(p)
	data := bytes.TrimRight(p[:n], "\x00")
	for _, b := range data[max(0, len(data)-2):] {
		s.last = [2]byte{s.last[1], b}
	}
	if errors.Is(err, io.EOF) && string(s.last[:]) != "YZ" {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// explain puts a decompressor's error in plain words.
func (c compression) explain(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return fmt.Errorf("its %s data is cut short", c.name)
	}
	return fmt.Errorf("its %s data cannot be unpacked: %w", c.name, err)
}

type explainingReader struct {
	io.Reader
	compression compression
}

func (r *explainingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = r.compression.explain(err)
	}
	return n, err
}

// checkText returns a *NotTextError unless input, which begins with start, is text.
func checkText(input *bufio.Reader, start []byte) error {
	for _, format := range []struct {
		at          int
		magic, what string
	}{
		{0, "PK\x03\x04", "a zip archive"},
		{257, "ustar\x00", "a tar archive"},
		{257, "ustar  \x00", "a tar archive"},
		{0, "\x04\x22\x4d\x18", "lz4 data"},
		{0, "\x7fELF", "a program or a core dump"},
		{0, "%PDF-", "a PDF document"},
	} {
		if hasMagic(start, format.at, format.magic) {
			return &NotTextError{format.what}
		}
	}
	if hasMagic(start, 0, "\xff\xfe") || hasMagic(start, 0, "\xfe\xff") {
		// It is UTF-16, in which every other byte may be 0.
		return nil
	}
	// A log that was truncated while a program had it open starts with a hole of zeros.
	for len(start) > 0 && start[0] == 0 {
		_, _ = input.Discard(len(start) - len(bytes.TrimLeft(start, "\x00")))
		var err error
		start, err = input.Peek(sampleSize)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if len(start) == 0 {
			return &NotTextError{"only zero bytes"}
		}
	}
	if looksBinary(start) {
		return &NotTextError{"binary data"}
	}
	return nil
}

// looksBinary reports that more than one byte in 25 is a control character that terminals do not use.
// In random data, one in 11 is. A run of zeros counts once, since a crash can leave one in a log.
func looksBinary(sample []byte) bool {
	controls, size := 0, 0
	for i, b := range sample {
		if b == 0 && i > 0 && sample[i-1] == 0 {
			continue
		}
		size++
		if b < ' ' && b != '\x1b' && (b < '\a' || b > '\x0f') {
			controls++
		}
	}
	return controls > 1 && controls*25 > size
}
