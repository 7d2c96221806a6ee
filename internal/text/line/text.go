package line

import (
	"fmt"
	"io"
)

// CutNote is what to say when Text is Cut.
var CutNote = fmt.Sprintf("a line longer than %d MiB was cut into pieces", MaxLength>>20)

// Text is new output. Its bytes are borrowed.
type Text struct {
	// Block has the whole lines, if any.
	Block []byte
	// Raw is Block before it was cleaned, and Unfinished the line that awaits its end, not cleaned.
	Raw, Unfinished []byte
	// Cut says that an overlong line was cut into pieces.
	Cut bool
	// Unproven text may not be the stream's own, or no whole line, so it decides nothing.
	Unproven bool
}

// TextOf returns the Text for a block that splitter has just given.
func TextOf(splitter *Splitter, block []byte) Text {
	return Text{Block: block, Raw: splitter.Raw(), Unfinished: splitter.Unfinished(), Cut: splitter.Cut()}
}

// Drain passes what input has to take, until take refuses or input fails or
// ends, which is io.EOF. An unfinished line stays in splitter.
func Drain(input io.Reader, splitter *Splitter, take func(Text) bool) error {
	for {
		n, err := input.Read(splitter.Space())
		if n > 0 && !take(TextOf(splitter, splitter.Take(n))) {
			return io.ErrClosedPipe
		}
		if err != nil {
			return err
		}
	}
}

// DrainAll is Drain to the end of an input, with its last line. With readAhead, for an
// input of which nothing is lost by that, another goroutine reads.
func DrainAll(input io.Reader, readAhead bool, take func(Text) bool) error {
	var err error
	splitter := NewSplitter()
	if !readAhead {
		err = Drain(input, splitter, take)
		take(TextOf(splitter, splitter.Flush()))
		return err
	}
	type read struct {
		owner *Splitter
		block []byte
	}
	const ahead = 3
	reads := make(chan read, ahead)
	spare := make(chan *Splitter, ahead+1)
	refused := make(chan struct{})
	defer close(refused)
	for range ahead {
		spare <- NewSplitter()
	}
	go func() {
		defer close(reads)
		for err == nil {
			var n int
			n, err = input.Read(splitter.Space())
			if !splitter.Accept(n) {
				continue
			}
			r := read{owner: splitter}
			// The cleaning falls to whichever side has the time.
			if len(reads) > 0 {
				r.block = splitter.Block()
			}
			select {
			case next := <-spare:
				splitter = splitter.Successor(next)
				// This copies the unfinished line out of the owner, before that can come back.
				splitter.Space()
				reads <- r
			case <-refused:
				return
			}
		}
	}()
	for r := range reads {
		if r.block == nil {
			r.block = r.owner.Block()
		}
		if !take(TextOf(r.owner, r.block)) {
			return io.ErrClosedPipe
		}
		spare <- r.owner
	}
	take(TextOf(splitter, splitter.Flush()))
	return err
}
