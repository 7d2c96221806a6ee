package cause

import (
	"bytes"
	"hash/maphash"
	"slices"
)

const (
	// innermost is how many frames next to a message count even in a library.
	innermost = 2
	// linkDetail places the words between two traces, and libraryDetail those frames after the user's nearest.
	linkDetail, libraryDetail = 2, 3
	// minor is added to the Detail of frames that seldom help: those of
	// libraries, repeats, and other threads.
	minor = 10_000
)

// A TraceLine is a line of a trace, and once ranked, how far down it is in the
// order of what to keep.
type TraceLine struct {
	Text    []byte
	Role    Role
	Detail  int
	body    []byte
	foreign bool
}

// Minor reports a frame that seldom helps.
func (l TraceLine) Minor() bool { return l.Detail >= minor }

// Rank sets each Detail: 0 for messages, then the depth of each frame from the
// innermost on. The lines of one frame rank together.
func (f *Formats) Rank(lines []TraceLine) {
	for start := 0; start < len(lines); {
		role := lines[start].Role
		end := start + 1
		for end < len(lines) && lines[end].Role == role {
			end++
		}
		run := lines[start:end]
		// After its first run of frames, a message has only other threads to add.
		ofThread := role == Frame || role == Filler && end < len(lines) && lines[end].Role == Frame
		otherThread := ofThread && hasFramesSinceMessage(lines[:start])
		switch role {
		case Message:
			setDetail(run, 0)
		case Filler:
			setDetail(run, linkDetail)
		case Frame, FrameBefore:
			f.rankFrames(run)
		}
		if otherThread {
			for i := range run {
				run[i].Detail += minor + start
			}
		}
		start = end
	}
}

func hasFramesSinceMessage(lines []TraceLine) bool {
	for _, l := range slices.Backward(lines) {
		if l.Role != Filler {
			return l.Role == Frame
		}
	}
	return false
}

func setDetail(lines []TraceLine, detail int) {
	for i := range lines {
		lines[i].Detail = detail
	}
}

func (f *Formats) rankFrames(run []TraceLine) {
	for i := range run {
		run[i].body = f.bodyOf(run[i].Text)
	}
	frames := f.frames(run)
	if run[0].Role == FrameBefore {
		slices.Reverse(frames)
	}
	seen := make(map[uint64]bool, len(frames))
	own := 0
	for depth, lines := range frames {
		key := maphash.Bytes(seed, lines[0].body)
		foreign := slices.ContainsFunc(lines, func(l TraceLine) bool { return f.shapesOf(l.body).is(library) })
		switch {
		case depth >= innermost && foreign || seen[key]:
			setDetail(lines, minor+depth)
		case foreign:
			setDetail(lines, libraryDetail+depth)
		default:
			own++
			setDetail(lines, own)
		}
		seen[key] = true
		for i := range lines {
			lines[i].foreign = foreign
			if f.is(pointer, lines[i].body) {
				lines[i].Detail += minor
			}
		}
	}
}

// frames divides a run of lines into frames, some of which take several.
func (f *Formats) frames(run []TraceLine) (frames [][]TraceLine) {
	frames = make([][]TraceLine, 0, len(run))
	start := 0
	for i := 1; i <= len(run); i++ {
		if i < len(run) {
			body := run[i].body
			pythonSource := run[i].Role == FrameBefore && !bytes.Contains(body, []byte(`File "`))
			secondHalf := run[i].Role == Frame && i == start+1 && f.is(location, body)
			if pythonSource || secondHalf {
				continue
			}
		}
		frames = append(frames, run[start:i])
		start = i
	}
	return frames
}
