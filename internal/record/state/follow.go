package state

import (
	"slices"
	"time"

	"evt/internal/text/kind"
)

// Follow is how far files were read. It holds hashes of their text, never the text.
type Follow struct {
	// Since is when the first of these watches began.
	Since time.Time `json:"since"`
	// Positions has one entry for each argument, in order, and then one for each match of a pattern.
	Positions []Position `json:"positions"`
	Pids      []Process  `json:"pids,omitempty"`
	// OldDoneFiles are those that --from end said to ignore.
	OldDoneFiles []Stamp `json:"old_done_files,omitempty"`
	// OpenDoneFiles has the indexes of the done files that were open for writing.
	OpenDoneFiles []int `json:"open_done_files,omitempty"`
	// DoneKey hashes the patterns and conditions by which DoneLines were counted.
	DoneKey kind.Kind `json:"done_key,omitempty"`
	// Unchecked says that the old lines have yet to be searched for one that would decide.
	Unchecked bool `json:"unchecked,omitempty"`
	// Missed says that lines may have been missed.
	Missed bool `json:"missed,omitempty"`
}

// fits reports whether it can be the progress of a watch with that many file arguments.
func (f *Follow) fits(arguments int) bool {
	for i, p := range f.Positions {
		if i >= arguments && p.Path == "" || slices.ContainsFunc(p.Open, Mark.isImpossible) {
			return false
		}
	}
	return len(f.Positions) >= arguments && !slices.ContainsFunc(f.Pids, func(p Process) bool { return p.Pid <= 0 })
}

// A Position is how far the files behind one followed path were read.
type Position struct {
	// Path is that of a pattern's match, and Label what stands before its lines.
	Path  string `json:"path,omitempty"`
	Label string `json:"label,omitempty"`
	// Open has a mark for each file, oldest first. The last is at the path, unless that is Vacant.
	Open   []Mark `json:"open,omitempty"`
	Vacant bool   `json:"vacant,omitempty"`
	// Known is the time up to which the files beside the path are accounted for.
	Known     int64 `json:"known,omitempty"`
	DoneLines int   `json:"done_lines,omitempty"`
}

// A FileID names a file whatever its path. Device numbers are left out because
// they change between mounts.
type FileID struct {
	Inode uint64 `json:"inode"`
	// Born tells apart the uses of an inode; it is 0 where the system does not say.
	Born int64 `json:"born,omitempty"`
}

// A Mark is a place in a file.
type Mark struct {
	FileID
	// Dir is the folder that the file was opened in, after symlinks.
	Dir string `json:"dir"`
	// Offset bytes were read, of which the last Held are an unfinished line.
	Offset int64 `json:"offset"`
	Held   int64 `json:"held,omitempty"`
	// Origin is where --from end said that the text of interest starts.
	Origin int64 `json:"origin,omitempty"`
	// Head hashes the file's first Seen bytes, read or not, and Tail the last bytes before Offset.
	Seen int64     `json:"seen,omitempty"`
	Head kind.Kind `json:"head"`
	Tail kind.Kind `json:"tail"`
	// Size and Modified are the file's when it was last seen.
	Size     int64 `json:"size,omitempty"`
	Modified int64 `json:"modified,omitempty"`

	// Copy says that the file was made before a truncation, so its last line goes on in the next file.
	Copy bool `json:"copy,omitempty"`
	// Unproven says that its lines decide nothing.
	Unproven bool `json:"unproven,omitempty"`
	// Finished says that it is not read any further.
	Finished bool `json:"finished,omitempty"`
}

// maxSeen is far more than is ever hashed.
const maxSeen = 1 << 20

func (m Mark) isImpossible() bool {
	return m.Held < 0 || m.Held > m.Offset || m.Origin < 0 || m.Seen < 0 || m.Seen > maxSeen
}

// A Stamp changes whenever its file does.
type Stamp struct {
	Inode    uint64 `json:"inode"`
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"`
}
