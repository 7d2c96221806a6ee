package record

import (
	"evt/internal/sys/ready"
	"evt/internal/text/rules"
)

// RecordedChecks returns the run's checks, for another evt than its keeper. A
// --ready command runs in the job's folder, and only where it is safe to run it again.
func (j *Job) RecordedChecks() (ready.Checks, error) {
	if len(j.Rules.Ready) == 0 || j.Link != nil {
		return j.Checks(j.Rules)
	}
	if err := j.mayRunRecorded("--ready command", j.InSandbox); err != nil {
		return nil, err
	}
	return rules.ChecksWith(j.Rules, j.runInCwd)
}
