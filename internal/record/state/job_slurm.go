package state

import "evt/internal/text/kind"

// Slurm is how far a job that sbatch submits was followed.
type Slurm struct {
	// ID is "" until sbatch has printed it. NoID says that it never will, and InDoubt that there may be a job all the same.
	ID      string `json:"id,omitempty"`
	Cluster string `json:"cluster,omitempty"`
	NoID    bool   `json:"no_id,omitempty"`
	InDoubt bool   `json:"in_doubt,omitempty"`
	// Folder has Slurm's commands, and Variables are words such as SLURM_CONF=x. Both are from the command line.
	Folder    string   `json:"folder,omitempty"`
	Variables []string `json:"variables,omitempty"`
	// Tidied says that the folder in which sbatch ran is removed.
	Tidied bool `json:"tidied,omitempty"`

	// SubmittedAt is in seconds on Slurm's clock. Tasks is how many were submitted, or 0 if that was not seen.
	SubmittedAt int64 `json:"submitted_at,omitempty"`
	Tasks       int   `json:"tasks,omitempty"`
	IsArray     bool  `json:"is_array,omitempty"`
	Restarts    int   `json:"restarts,omitempty"`

	// Files have its output and its errors. They are read once it has Started.
	Files   []SlurmFile `json:"files,omitempty"`
	Started bool        `json:"started,omitempty"`
	// OpenMode is "a" if Slurm appends to them, "t" if it truncates them, or "" if that is not known.
	OpenMode string `json:"open_mode,omitempty"`
	// Skipped says that the job's first lines were passed over with an earlier run's.
	Skipped bool `json:"skipped,omitempty"`
	// Logged is how much output the Files' cursors account for. Any more is from the file whose index is Writing.
	Logged  int64 `json:"logged,omitempty"`
	Writing int   `json:"writing"`
}

// A SlurmFile is a file that a Slurm job writes.
type SlurmFile struct {
	Path   string `json:"path"`
	Cursor Cursor `json:"cursor,omitzero"`
	// OldBefore is the time before which its text is an earlier run's, until it was seen to be newer.
	OldBefore int64 `json:"old_before,omitempty"`
	// Measured says that the Cursor was put behind an earlier run's text.
	Measured bool `json:"measured,omitempty"`
	// Rewrites counts the times that it no longer had what was read of it.
	Rewrites int `json:"rewrites,omitempty"`
}

// A Cursor is how far a file on another machine was read. Tail hashes the last bytes before Offset.
type Cursor struct {
	Inode  uint64    `json:"inode,omitempty"`
	Offset int64     `json:"offset,omitempty"`
	Tail   kind.Kind `json:"tail,omitempty"`
}
