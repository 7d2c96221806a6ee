package hook

import (
	"testing"
	"time"

	"evt/internal/record"
	"evt/internal/record/state"
)

func TestAnIdleJobIsLetGoOnce(t *testing.T) {
	began := time.Now()
	j := &tracked{Job: new(record.Job), busyAt: began}
	var status record.Status
	status.OutputAt = began.Add(time.Minute)
	if j.isIdle(status, began.Add(idleTime)) {
		t.Error("output did not count as work")
	}
	late := status.OutputAt.Add(idleTime)
	if !j.isIdle(status, late) {
		t.Error("it is not idle")
	}
	report := j.letGo(status, state.JobPosition{}, late)
	if !j.mayHoldTurn(status, report.before) || j.mayHoldTurn(status, report.after) {
		t.Error("it should hold turns until the report, and not after")
	}
	j.PassesVerdict = true
	if j.isIdle(status, late) {
		t.Error("a quiet poll was taken for a server")
	}
}
