package launch

import (
	"context"
	"fmt"
	"os"
	"slices"

	"evt/internal/keeper"
	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/sys/ready"
	"evt/internal/text/rules"
)

// refuseOtherServer returns a Refusal if a check holds already, or if another job is about to open its port.
func refuseOtherServer(checks ready.Checks) error {
	var claim *portClaim
	if slices.ContainsFunc(checks, func(check ready.Check) bool { return check.Port != "" }) {
		// This comes first: a job that is found to be ready has its port open by the time of the look below.
		claim = findPortClaim(checks)
	}
	details := []string{"the job was not started", "evt jobs --all shows whether that is one of evt's"}
	if claim != nil {
		details[1] = "use another port, or end that job with evt stop " + claim.Job.ID
	}
	if claim != nil && claim.Opening {
		return Refusal{fmt.Sprintf("%s is still waiting to open port %s", claim, claim.Port), details}
	}
	holding := checks.Holding()
	switch {
	case len(holding) == 0:
		return nil
	case claim != nil:
		return Refusal{fmt.Sprintf("%s already, and %s has port %s", holding.Signs(), claim, claim.Port), details}
	}
	for _, port := range holding.LoopbackPorts() {
		if holder := keeper.DescribeHolder(port); holder != "" {
			return Refusal{holding.Signs() + " already, so another server has it", []string{details[0], holder}}
		}
	}
	return Refusal{holding.Signs() + " already, so another server has it", details}
}

// A portClaim is a running job that checks a port of this machine.
type portClaim struct {
	Job  *record.Job
	Port string
	// Opening says that the job is still waiting for its checks to hold.
	Opening bool
}

func (c *portClaim) String() string { return "the job " + c.Job.Name + " in " + c.Job.Project }

// findPortClaim returns a running job, of any project, that checks one of the
// same ports, or nil. One that is still Opening comes first.
func findPortClaim(checks ready.Checks) *portClaim {
	// Jobs that cannot be listed must not keep a new one from starting.
	entries, _ := record.Everywhere.List()
	var found *portClaim
	for _, entry := range entries {
		if entry.Err != nil {
			continue
		}
		claim := claimOn(entry.Job, checks)
		if claim != nil && (found == nil || claim.Opening) {
			found = claim
		}
	}
	return found
}

func claimOn(j *record.Job, wanted ready.Checks) *portClaim {
	own, _ := rules.Checks(j.Rules)
	i := slices.IndexFunc(own, func(check ready.Check) bool {
		return slices.ContainsFunc(wanted, check.SamePort) && check.IsLocal(context.Background())
	})
	// A job that is evt itself may be the very one that starts the new job.
	if i < 0 || j.PassesVerdict || !j.Running() {
		return nil
	}
	if machine, _ := os.Hostname(); j.Machine != "" && j.Machine != machine {
		return nil
	}
	status, err := j.Status()
	if err != nil || status.End != nil {
		return nil
	}
	return &portClaim{Job: j, Port: own[i].Port, Opening: !status.WasReady && status.Find(state.Failure) == nil}
}
