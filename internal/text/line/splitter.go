// Package line turns a byte stream into blocks of clean whole lines.
//
// Every line of a block ends in one LF and holds no terminal escape and no
// control character but tab. The lines do not depend on how the stream was
// divided into reads.
package line

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

const (
	// BlockSize is the most that one read takes; it stays in the CPU's cache.
	BlockSize = 256 << 10
	// MaxLength is the longest line that is kept whole.
	MaxLength = 16 << 20
	pageSize  = 4096
)

// A Splitter holds the unfinished line of one stream between reads.
type Splitter struct {
	// buf[start:] is the unfinished line, decoded but not cleaned.
	buf   []byte
	start int
	// memory is where buf is put back after each block.
	memory []byte
	// lines is the last block, not cleaned.
	lines []byte
	// afterCR means the last block ended in CR, so a leading LF ends no line.
	afterCR bool
	cut     bool

	readSize, maxLength int
	decoder             *decoder
	cleaner             cleaner
}

// NewSplitter returns a Splitter for a stream read from its start.
func NewSplitter() *Splitter {
	return &Splitter{readSize: BlockSize, maxLength: MaxLength, decoder: new(decoder)}
}

// NewJobSplitter returns a Splitter for a job's output, from any place on. Several programs may
// write that, so a byte order mark speaks for none but the first, and is only dropped.
// The ASCII in UTF-16 text is still readable, since NULs are removed.
func NewJobSplitter() *Splitter {
	s := NewSplitter()
	s.decoder.dropsMark = true
	return s
}

// Successor returns a Splitter that goes on with the stream, in the buffers of
// spare, so that the last block of s stays valid.
func (s *Splitter) Successor(spare *Splitter) *Splitter {
	// Space moves the unfinished line into the successor's own memory.
	spare.buf, spare.start, spare.afterCR = slices.Clip(s.Unfinished()), 0, s.afterCR
	spare.decoder = s.decoder
	return spare
}

// Restart prepares for another stream, keeping the buffers.
func (s *Splitter) Restart() {
	s.buf, s.start, s.afterCR, *s.decoder = s.buf[:0], 0, false, decoder{}
}

// Resume prepares for reading from the middle of a stream that begins with head.
func (s *Splitter) Resume(head []byte) {
	s.decoder.decode(nil, head[:min(len(head), 4)], true)
}

// Space returns the buffer for the next read. It invalidates the last block.
func (s *Splitter) Space() []byte {
	held := s.Unfinished()
	if s.start > 0 || cap(s.buf)-len(s.buf) < s.readSize {
		// The kernel copies faster to the start of a page.
		pad := -len(held) & (pageSize - 1)
		if need := pad + len(held) + s.readSize; need > len(s.memory) {
			// Few, large steps keep the garbage small beside a very long line.
			s.memory = make([]byte, max(need, min(8*len(held), s.maxLength)+s.readSize)+pageSize)
		}
		s.buf, s.start = s.memory[pad:pad+copy(s.memory[pad:], held)], 0
	}
	return s.buf[len(s.buf):][:s.readSize]
}

// Take accepts n bytes read into Space and returns the lines they complete.
func (s *Splitter) Take(n int) []byte {
	s.Accept(n)
	return s.Block()
}

// Accept is the first half of Take. It reports whether there are lines for Block.
func (s *Splitter) Accept(n int) bool {
	held := len(s.buf)
	s.buf = s.buf[:held+n]
	if !s.decoder.plain {
		s.buf = s.decoder.decode(s.buf[:held], s.buf[held:], false)
	}
	s.complete(held)
	return len(s.lines) > 0
}

// Block is the second half of Take, which cleans the lines.
func (s *Splitter) Block() []byte {
	if len(s.lines) == 0 {
		return nil
	}
	block := s.cleaner.clean(s.lines)
	// A hole of NULs, as copytruncate leaves, is not a line worth a note.
	s.cut = s.cut && block[0] != '\n'
	return block
}

// Flush ends the stream and returns its unfinished line as a block.
func (s *Splitter) Flush() []byte {
	s.buf, s.start = s.Unfinished(), 0
	held := len(s.buf)
	s.buf = s.decoder.decode(s.buf, nil, true)
	if len(s.buf) == 0 {
		return nil
	}
	if !endsLine(s.buf[len(s.buf)-1]) {
		s.buf = append(s.buf, '\n')
	}
	s.complete(held)
	return s.Block()
}

// Unfinished returns the line that awaits its end, not yet cleaned.
func (s *Splitter) Unfinished() []byte { return s.buf[s.start:] }

// Raw returns the last block as it was before cleaning.
func (s *Splitter) Raw() []byte { return s.buf[:s.start] }

// Held counts the stream's bytes that were taken but are in no block yet.
func (s *Splitter) Held() int { return s.decoder.encodedLength(s.Unfinished()) }

// Cut reports whether the last block starts with a piece of an overlong line.
func (s *Splitter) Cut() bool { return s.cut }

// complete finds the whole lines in buf, whose first held bytes end none.
func (s *Splitter) complete(held int) {
	if s.lines, s.cut = nil, false; len(s.buf) == held {
		return
	}
	first := 0
	if s.afterCR && s.buf[0] == '\n' {
		first = 1
	}
	s.afterCR = false

	overlong := len(s.buf) > s.maxLength && !bytes.ContainsAny(s.buf[held:s.maxLength+1], "\r\n")
	if overlong {
		at := s.maxLength
		for at > s.maxLength-utf8.UTFMax+1 && !utf8.RuneStart(s.buf[at]) {
			at--
		}
		s.buf = slices.Insert(s.buf, at, '\n')
		held = min(held, at)
	}

	end := len(s.buf)
	for end > held && !endsLine(s.buf[end-1]) {
		end--
	}
	if end == held {
		return
	}
	s.start = end
	s.afterCR = end == len(s.buf) && s.buf[end-1] == '\r'
	s.lines, s.cut = s.buf[first:end], overlong
}

func endsLine(b byte) bool { return b == '\n' || b == '\r' }
