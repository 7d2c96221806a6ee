package cli

import (
	"fmt"
	"slices"

	"evt/emit"
	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/sys/endpoint"
	"evt/internal/sys/ready"
	"evt/internal/watch/subject"
)

// givenChecks returns the checks of a command line, for a job or, with the zero Job, for none.
// It refuses a --ready that no shell could run, and a check of the wrong machine.
func givenChecks(r state.Rules, j *record.Job) (ready.Checks, error) {
	for _, command := range r.Ready {
		if err := ready.CheckSyntax(command); err != nil {
			return nil, fmt.Errorf("--ready: %w", err)
		}
	}
	checks, err := j.Checks(r)
	for _, check := range checks {
		if j.Link != nil && endpoint.IsLoopback(check.Host) {
			return nil, fmt.Errorf("%s would be checked on this machine, and the job is on another; name that host, or use --ready COMMAND, which runs there", check.Name)
		}
	}
	return checks, err
}

// A busyError says that another server than the new job would make its checks hold.
type busyError struct {
	reason, advice string
}

func (e busyError) Error() string { return e.reason }

func (e busyError) outcome() subject.Outcome {
	return subject.Says(emit.Unknown, e.reason, "the job was not started", e.advice)
}

// lockPorts must be held from refuseOtherServer until the job has started.
func lockPorts(r state.Rules) (unlock func()) {
	if len(r.Ports)+len(r.URLs) == 0 {
		return func() {}
	}
	return record.LockPorts()
}

// refuseOtherServer returns a busyError if a check holds already, or if another job is about to open its port.
func refuseOtherServer(checks ready.Checks) error {
	var claim *record.PortClaim
	if slices.ContainsFunc(checks, func(check ready.Check) bool { return check.Port != "" }) {
		// This comes first: a job that is found to be ready has its port open by the time of the look below.
		claim = record.FindPortClaim(checks)
	}
	advice := "evt jobs --all shows whether that is one of evt's"
	if claim != nil {
		advice = "use another port, or end that job with evt stop " + claim.Job.ID
	}
	if claim != nil && claim.Opening {
		return busyError{fmt.Sprintf("%s is still waiting to open port %s", describeClaim(claim), claim.Port), advice}
	}
	holding := checks.Holding()
	switch {
	case len(holding) == 0:
		return nil
	case claim != nil:
		return busyError{fmt.Sprintf("%s already, and %s has port %s", holding.Signs(), describeClaim(claim), claim.Port), advice}
	}
	return busyError{holding.Signs() + " already, so another server has it", advice}
}

func describeClaim(claim *record.PortClaim) string {
	return "the job " + claim.Job.Name + " in " + claim.Job.Project
}
