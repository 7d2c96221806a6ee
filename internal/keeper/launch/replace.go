package launch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"evt/internal/keeper"
	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/sys/proc"
	"evt/internal/sys/ready"
	"evt/internal/text/rules"
)

// portReleaseTime is how long a stopped job's ports may stay open, as while Docker removes its forwarder.
const portReleaseTime = 10 * time.Second

// replace stops the job that has a name, if there is one, and waits for its ports. It reports whether that was running.
func replace(project record.Project, name string) (stopped bool, err error) {
	old, err := project.Find(name)
	if errors.As(err, new(record.NotFoundError)) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if err := project.CheckRoom(); err != nil {
		return false, Refusal{Reason: "nothing was stopped or started, since a record cannot be written: " + err.Error()}
	}
	keeper.Resume(old)
	wasRunning := old.Running()
	ctx := context.Background()
	// An earlier run may have left a server that still has the port.
	for _, run := range project.Runs(name) {
		if !run.HasProcesses() {
			continue
		}
		if _, err := run.Stop(ctx, proc.DefaultGrace); err != nil {
			return false, Refusal{Reason: fmt.Sprintf("cannot stop %s, so nothing was started: %v", name, err)}
		}
	}
	if status, err := old.Status(); err == nil && status.End != nil {
		// Whoever replaces a job needs no news of it.
		_ = old.MarkReported(status.End)
	}
	if wasRunning {
		awaitClosed(ctx, old.Rules)
	}
	return wasRunning, nil
}

// awaitClosed gives up silently. A port that stays open is refused as another server's.
func awaitClosed(ctx context.Context, r state.Rules) {
	ctx, cancel := context.WithTimeout(ctx, portReleaseTime)
	defer cancel()
	checks, _ := rules.Checks(r)
	checks = slices.DeleteFunc(checks, func(check ready.Check) bool { return check.Port == "" })
	for len(checks.Holding()) > 0 && ctx.Err() == nil {
		time.Sleep(100 * time.Millisecond)
	}
}
