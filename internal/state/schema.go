package state

import (
	"errors"
	"slices"
	"time"

	"evt/internal/kind"
)

// These structs are the stored format, and docs/json.md describes them. A key
// that older files lack must mean, when absent, what those files meant.

// Progress is what one watch leaves to the next.
type Progress struct {
	// Spent is set once the awaited verdict has been delivered.
	Spent *Spent `json:"spent,omitempty"`
	// ActiveAt is when there was last new output, or a changed answer.
	ActiveAt time.Time `json:"active_at"`
	Follow   *Follow   `json:"follow,omitempty"`
	Poll     Poll      `json:"poll,omitzero"`
	Dedupe   Dedupe    `json:"dedupe,omitzero"`
}

// Spent quotes a DONE or FAILED.
type Spent struct {
	Word   string    `json:"word"`
	Reason string    `json:"reason"`
	At     time.Time `json:"at"`
}

// Poll is what earlier probes said.
type Poll struct {
	// Answer hashes the last answer, and Lines the selected lines of the last
	// one that was not empty.
	Answer     kind.Kind   `json:"answer"`
	Lines      []kind.Kind `json:"lines,omitempty"`
	DoneInARow int         `json:"done_in_a_row,omitempty"`
	// FailingSince is when the probes that gave no answer began.
	FailingSince time.Time `json:"failing_since,omitzero"`
}

// Dedupe is the kinds of line that were reported, and their repeats.
type Dedupe struct {
	// Reported is oldest first.
	Reported []kind.Kind `json:"reported,omitempty"`
	Tallies  []Tally     `json:"tallies,omitempty"`
	// Others counts the repeats that have no Tally.
	Others int `json:"others,omitempty"`
	// Since is when the first repeat not yet told came, and Told how often counts were.
	Since time.Time `json:"since,omitzero"`
	Told  int       `json:"told,omitempty"`
}

// Clone returns a copy that shares nothing.
func (d Dedupe) Clone() Dedupe {
	d.Reported, d.Tallies = slices.Clone(d.Reported), slices.Clone(d.Tallies)
	return d
}

// A Tally counts the repeats of one kind.
type Tally struct {
	Kind   kind.Kind `json:"kind"`
	Count  int       `json:"count"`
	Sample string    `json:"sample"`
}

// Follow is how far files were read. It holds hashes of their text, never the text.
type Follow struct {
	// Since is when the first of these watches began.
	Since time.Time `json:"since"`
	// Positions has one entry for each argument, in order, and then one for each match of a pattern.
	Positions []Position `json:"positions"`
	Pids      []Process  `json:"pids,omitempty"`
	// OldDoneFile and MoreOldDoneFiles are done files that --from end said to ignore.
	OldDoneFile      *Stamp  `json:"old_done_file,omitempty"`
	MoreOldDoneFiles []Stamp `json:"more_old_done_files,omitempty"`
	// DoneKey hashes the patterns and conditions by which DoneLines were counted.
	DoneKey kind.Kind `json:"done_key,omitempty"`
	// Unchecked says that the old lines have yet to be searched for one that would decide.
	Unchecked bool `json:"unchecked,omitempty"`
	// Missed says that lines may have been missed.
	Missed bool `json:"missed,omitempty"`
}

// IgnoreDoneFile adds to IgnoredDoneFiles.
func (f *Follow) IgnoreDoneFile(stamp Stamp) {
	if f.OldDoneFile == nil {
		f.OldDoneFile = &stamp
	} else {
		f.MoreOldDoneFiles = append(f.MoreOldDoneFiles, stamp)
	}
}

// IgnoredDoneFiles returns all the old done files.
func (f *Follow) IgnoredDoneFiles() []Stamp {
	if f.OldDoneFile == nil {
		return nil
	}
	return append([]Stamp{*f.OldDoneFile}, f.MoreOldDoneFiles...)
}

// A Position is how far the files behind one followed path were read.
type Position struct {
	// Path is that of a pattern's match, and Label what stands before its lines.
	Path  string `json:"path,omitempty"`
	Label string `json:"label,omitempty"`
	// Open lists the files still being read, oldest first. The last is at the path, unless that is Vacant.
	Open []Mark `json:"open,omitempty"`
	// Past lists files beside them that are not to be read.
	Past   []Mark `json:"past,omitempty"`
	Vacant bool   `json:"vacant,omitempty"`
	// Modified is the time of the file at the path: no later rotation is older.
	Modified  int64 `json:"modified,omitempty"`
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
	// Head and Tail hash the first and the last bytes before Offset.
	Head kind.Kind `json:"head"`
	Tail kind.Kind `json:"tail"`
	// Start hashes the first Seen bytes, if more were seen than read.
	Seen  int64     `json:"seen,omitempty"`
	Start kind.Kind `json:"start,omitempty"`

	// A file being read may be a Copy made before a truncation, be Compressed, or be Unproven to be a rotation.
	// A Copy that MayGrow could as well be a renamed file, with a writer still on it.
	Copy       bool `json:"copy,omitempty"`
	MayGrow    bool `json:"may_grow,omitempty"`
	Compressed bool `json:"compressed,omitempty"`
	Unproven   bool `json:"unproven,omitempty"`
	// Modified is the file's time. A past file may be the path's Own rotation or a Stranger.
	// A Twin starts like the file at the path.
	Modified int64 `json:"modified,omitempty"`
	Own      bool  `json:"own,omitempty"`
	Stranger bool  `json:"stranger,omitempty"`
	Twin     bool  `json:"twin,omitempty"`
}

// A Stamp changes whenever its file does.
type Stamp struct {
	Inode    uint64 `json:"inode"`
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"`
}

// A Process is one use of a pid.
type Process struct {
	Pid     int    `json:"pid"`
	Started string `json:"started,omitempty"`
	Seen    bool   `json:"seen"`
	// Space is the pid namespace in which Pid means it.
	Space string `json:"space,omitempty"`
	// Machine tells apart machines that share a home folder. Absent, it is this one.
	Machine string `json:"machine,omitempty"`
}

var errIncomplete = errors.New("parts are missing")

// check says whether the progress can be that of a watch on these sources.
func (p *Progress) check(sources Sources) error {
	switch {
	case p.ActiveAt.IsZero():
		return errIncomplete
	case len(sources.Probe) > 0:
		return nil
	case p.Follow == nil, len(p.Follow.Positions) < len(sources.Files),
		slices.ContainsFunc(p.Follow.Positions[len(sources.Files):], func(p Position) bool { return p.Path == "" }),
		slices.ContainsFunc(p.Follow.Positions, Position.impossible),
		slices.ContainsFunc(p.Follow.Pids, func(p Process) bool { return p.Pid <= 0 }):
		return errIncomplete
	}
	return nil
}

func (p Position) impossible() bool {
	return slices.ContainsFunc(slices.Concat(p.Open, p.Past), func(m Mark) bool { return m.Held < 0 || m.Held > m.Offset || m.Origin < 0 })
}
