package source

import (
	"slices"
	"time"

	"evt/internal/kind"
	"evt/internal/proc"
)

// A Bookmark is all that a later watch needs to go on where this one stands.
// It holds hashes of log text, never the text.
type Bookmark struct {
	// Since is when the first of these watches began.
	Since time.Time `json:"since"`
	// Positions has one entry for each followed name, in order.
	Positions []Position      `json:"positions"`
	Pids      []proc.Identity `json:"pids,omitempty"`
	// OldDoneFile is a done file that --from end said to ignore.
	OldDoneFile *Stamp `json:"old_done_file,omitempty"`
}

// A Position is how far the files behind one followed name were read.
type Position struct {
	// Index is the name's place in the Bookmark.
	Index int `json:"-"`
	// Open lists the files still being read, oldest first.
	Open []Mark `json:"open,omitempty"`
	// Past lists rotated files that are not to be read.
	Past []Mark `json:"past,omitempty"`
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
	// Head and Tail hash the first and the last bytes before Offset.
	Head kind.Kind `json:"head"`
	Tail kind.Kind `json:"tail"`
}

// A Stamp changes whenever its file does.
type Stamp struct {
	Inode    uint64 `json:"inode"`
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"`
}

// Valid reports whether the Bookmark can be one for that many names.
func (b *Bookmark) Valid(names int) bool {
	for _, position := range b.Positions {
		for _, m := range slices.Concat(position.Open, position.Past) {
			if m.Held < 0 || m.Held > m.Offset || m.Origin < 0 {
				return false
			}
		}
	}
	for _, id := range b.Pids {
		if id.Pid <= 0 {
			return false
		}
	}
	return len(b.Positions) == names
}
