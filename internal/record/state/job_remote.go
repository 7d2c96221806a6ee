package state

import (
	"fmt"
	"strings"
	"time"
	"unicode"
)

// A Link is how a job on another machine is reached.
type Link struct {
	// On is the value of --on. It is "" for a Slurm job that was submitted on this machine.
	On string `json:"on"`
	// Login is set by --login and --no-login.
	Login *bool `json:"login,omitempty"`
	// Grace is how long the link may be lost before that is a verdict. 0 is for ever.
	Grace time.Duration `json:"grace,omitempty"`
	// InSandbox says that the link was first run in a sandbox, and so is never run outside one.
	InSandbox bool `json:"in_sandbox,omitempty"`
}

// Where returns " on HOST" for a message, or "" for a local job. A link of several words may hold a password, and is left out.
func (l *Link) Where() string {
	switch {
	case l == nil || l.On == "":
		return ""
	case strings.ContainsFunc(l.On, unicode.IsSpace):
		return " through the link"
	}
	return " on " + l.On
}

// Remote is where a job on another machine is. It is stored before the job starts.
type Remote struct {
	Machine string `json:"machine"`
	Folder  string `json:"folder"`
	// Pid is 0 until the job is known to have started.
	Pid int `json:"pid,omitempty"`
	// Skew is how much further the copy has come in the job's output than the log is long. It is 0 unless the log has gaps.
	Skew int64 `json:"skew,omitempty"`
	// Cleared says that the folder is removed, and that all the job's processes were seen to be gone.
	Cleared bool `json:"cleared,omitempty"`
	// LoginError says why the job has the link's environment, though the login shell's was asked for.
	LoginError string `json:"login_error,omitempty"`
	// Slurm is set if the program is sbatch. Folder and Pid are then those of sbatch itself.
	Slurm *Slurm `json:"slurm,omitempty"`
}

// Unconfirmed says why a job may or may not have been started, or is "". r may be nil.
func (r *Remote) Unconfirmed() string {
	switch {
	case r == nil:
		return ""
	case r.Slurm != nil && r.Slurm.ID == "":
		return "sbatch has given no job id yet, so the job may or may not be submitted"
	case r.Slurm == nil && r.Pid == 0:
		return "the start was not confirmed, so the job may or may not be running"
	}
	return ""
}

// Title returns "pid 7 on gpu1" or "Slurm job 7", or "" if neither is known. r may be nil.
func (r *Remote) Title() string {
	switch {
	case r == nil || r.Unconfirmed() != "":
		return ""
	case r.Slurm != nil:
		return "Slurm job " + r.Slurm.ID
	}
	return fmt.Sprintf("pid %d on %s", r.Pid, r.Machine)
}

// NeverQueued reports an sbatch that has ended with no job id. r may be nil.
func (r *Remote) NeverQueued() bool { return r != nil && r.Slurm != nil && r.Slurm.NoID }

// InDoubt reports that such an sbatch may have submitted a job all the same. r may be nil.
func (r *Remote) InDoubt() bool { return r.NeverQueued() && r.Slurm.InDoubt }
