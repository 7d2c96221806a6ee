package keeper

import (
	"fmt"
	"sync"

	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/sys/ports"
	"evt/internal/sys/proc"
	"evt/internal/sys/ready"
	"evt/internal/text/rules"
)

// urlWithin is how far into its output a server may print its URL.
const urlWithin = 1 << 20

// localChecks returns checks that know the job's ports, if there is a job.
func localChecks(j *record.Job, r state.Rules, run ready.Runner) (ready.Checks, error) {
	checks, err := rules.ChecksWith(r, run)
	if j.Dir() == "" {
		return checks, err
	}
	return checks.Of(&ready.Job{
		Process: sync.OnceValue(func() proc.Identity { return processOf(j) }),
		Output:  func() []byte { return j.FirstLines(urlWithin) },
	}), err
}

// processOf returns the zero Identity if the record cannot be read.
func processOf(j *record.Job) proc.Identity {
	status, _ := j.Status()
	return proc.Identity(status.Process)
}

// DescribeHolder says which job of any project, or else which process, has a port. It returns "" if none is shown.
func DescribeHolder(port int) string {
	holder, found := ports.Holder(port)
	if !found {
		return ""
	}
	// If the jobs cannot be listed, the process is still worth naming.
	entries, _ := record.Everywhere.List()
	for _, entry := range entries {
		if j := entry.Job; entry.Err == nil && j.Running() && !j.PassesVerdict && processOf(j).Includes(holder.Pid) {
			return fmt.Sprintf("port %d is held by the job %s in %s, which evt stop %s ends", port, j.Name, j.Project, j.ID)
		}
	}
	return fmt.Sprintf("port %d is held by %s", port, holder.Describe())
}
