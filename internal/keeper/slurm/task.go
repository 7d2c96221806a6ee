package slurm

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"evt/internal/sys/proc"
	"evt/internal/text/spell"
)

// The columns that parseQueue and parseAccounts read. The reason may hold anything, so it comes last.
const (
	queueColumns   = "JobArrayID:|,State:|,exit_code:|,SubmitTime:|,StartTime:|,NodeList:|,RestartCnt:|,Reason:"
	accountColumns = "JobID,State,ExitCode,Submit,Start,NodeList"
)

// A task is a plain job, a task of an array, or a part of a heterogeneous job.
type task struct {
	id, state, reason string
	status            proc.Status
	// submittedAt and startedAt are seconds on Slurm's clock.
	submittedAt, startedAt int64
	// hasNodes is false for one that was cancelled in the queue.
	hasNodes bool
	restarts int
}

var failedStates = []string{"BOOT_FAIL", "CANCELLED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"}

// ended is false for a state that evt does not know.
func (t task) ended() bool { return t.state == "COMPLETED" || slices.Contains(failedStates, t.state) }

// stuck reports one that stays in the queue, but will not run unless someone steps in.
func (t task) stuck() bool {
	return t.state == "SPECIAL_EXIT" || t.state == "PENDING" && t.reason == "DependencyNeverSatisfied"
}

func (t task) over() bool { return t.ended() || t.stuck() }

// failed goes by the state: a job that reached its time limit may have exit code 0.
func (t task) failed() bool { return t.over() && t.state != "COMPLETED" }

func (t task) running() bool { return t.state == "RUNNING" }

func (t task) hasStarted() bool {
	return t.hasNodes && (t.running() || t.ended() || t.state == "COMPLETING")
}

// waitsFor says why a task does not run now, or is "".
func (t task) waitsFor() string {
	switch {
	case t.running(), t.ended(), t.state == "COMPLETING":
		return ""
	case t.state == "PENDING" && t.reason != "None":
		return t.reason
	}
	return t.state
}

func (t task) failure() string {
	switch {
	case t.stuck():
		return fmt.Sprintf("Slurm job %s is held in the queue (%s) until it is stopped", t.id, t.waitsFor())
	case t.state != "FAILED" || t.status.Code == 0:
		return fmt.Sprintf("Slurm job %s ended as %s", t.id, t.state)
	case t.status.Signal == launchFailure:
		return fmt.Sprintf("Slurm job %s could not be launched, as when the folder of its output is missing", t.id)
	}
	return fmt.Sprintf("Slurm job %s failed: %s", t.id, t.status)
}

// launchFailure is how Slurm's own error number shows in the place of a signal.
const launchFailure = 53

func statusOf(code, signal int) proc.Status {
	if signal != 0 {
		return proc.Status{Code: 128 + signal, Signal: unix.Signal(signal)}
	}
	return proc.Status{Code: code}
}

// number is 0 for a word such as N/A.
func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

// rows returns the lines about a job that have count columns.
func rows(answer, id string, count int) (found [][]string) {
	for line := range strings.Lines(answer) {
		columns := strings.SplitN(strings.TrimSpace(line), "|", count)
		rest, isOurs := strings.CutPrefix(columns[0], id)
		if len(columns) == count && isOurs && (rest == "" || rest[0] == '_' || rest[0] == '+') {
			found = append(found, columns)
		}
	}
	return found
}

func parseQueue(answer, id string) (tasks []task) {
	for _, c := range rows(answer, id, 8) {
		wait := number(c[2])
		tasks = append(tasks, task{
			id: c[0], state: c[1], status: statusOf(wait>>8&0xff, wait&0x7f),
			submittedAt: int64(number(c[3])), startedAt: int64(number(c[4])),
			hasNodes: c[5] != "", restarts: number(c[6]), reason: c[7],
		})
	}
	return tasks
}

func parseAccounts(answer, id string) (tasks []task) {
	for _, c := range rows(answer, id, 6) {
		// It may be "CANCELLED by 1000".
		state, _, _ := strings.Cut(c[1], " ")
		code, signal, _ := strings.Cut(c[2], ":")
		tasks = append(tasks, task{
			id: c[0], state: state, status: statusOf(number(code), number(signal)),
			submittedAt: int64(number(c[3])), startedAt: int64(number(c[4])),
			hasNodes: c[5] != "None assigned",
		})
	}
	return tasks
}

// A roll is what is known of a job's tasks.
type roll struct {
	// listed are those that the controller knows now.
	listed []task
	// ended has those that were ever seen to have ended. The controller forgets them within minutes.
	ended map[string]task
}

// takeQueue takes the controller's answer, which overrules all that was known.
func (r *roll) takeQueue(tasks []task) {
	r.listed = tasks
	if r.ended == nil {
		r.ended = map[string]task{}
	}
	for _, t := range tasks {
		delete(r.ended, t.id)
		if t.ended() {
			r.ended[t.id] = t
		}
	}
}

// takeAccounts fills in the tasks that the controller has forgotten. Accounting
// also keeps older jobs that had the same id, which were submitted before since.
func (r *roll) takeAccounts(tasks []task, since int64) {
	listed := map[string]bool{}
	for _, t := range r.listed {
		listed[t.id] = true
	}
	for _, t := range tasks {
		_, known := r.ended[t.id]
		if !known && !listed[t.id] && t.ended() && t.submittedAt >= since {
			r.ended[t.id] = t
		}
	}
}

// all returns the tasks, with those first that started first.
func (r *roll) all() []task {
	tasks := slices.DeleteFunc(slices.Clone(r.listed), task.ended)
	tasks = slices.AppendSeq(tasks, maps.Values(r.ended))
	slices.SortFunc(tasks, func(a, b task) int { return cmp.Or(cmp.Compare(a.startedAt, b.startedAt), cmp.Compare(a.id, b.id)) })
	return tasks
}

func (r *roll) inQueue() bool {
	return slices.ContainsFunc(r.listed, func(t task) bool { return !t.ended() })
}

// goesOn is false for a job that is in the queue only to stay there.
func (r *roll) goesOn() bool {
	return slices.ContainsFunc(r.listed, func(t task) bool { return !t.over() })
}

// waitsFor says why nothing of the job runs now, or is "".
func (r *roll) waitsFor() (why string) {
	for _, t := range r.listed {
		if !t.ended() && t.waitsFor() == "" {
			return ""
		}
		why = cmp.Or(why, t.waitsFor())
	}
	return why
}

func (r *roll) completed() bool { return len(r.ended) > 0 && !r.inQueue() && len(r.failed()) == 0 }

func (r *roll) failed() []task {
	return slices.DeleteFunc(r.all(), func(t task) bool { return !t.failed() })
}

// result is for a job that does not go on, and was submitted with size tasks. size is 0 if that is not known.
func (r *roll) result(id string, size int) Result {
	tasks := r.all()
	failed := r.failed()
	unknown := func(format string, values ...any) Result { return Result{Unknown: fmt.Errorf(format, values...)} }
	switch {
	case len(failed) > 0 && len(tasks) > 1:
		completed := len(tasks) - len(failed)
		tally := fmt.Sprintf("%d of %s completed", completed, spell.Count(max(size, len(tasks)), "task"))
		return Result{Failure: failed[0].failure() + ", and " + tally, Status: failed[0].status}
	case len(failed) > 0:
		return Result{Failure: failed[0].failure(), Status: failed[0].status}
	case len(tasks) == 0:
		return unknown("Slurm has forgotten job %s, and accounting has no result for it", id)
	case len(tasks) < size:
		return unknown("%d of the %d tasks of Slurm job %s completed, and the others have no record, as when they are cancelled in the queue", len(tasks), size, id)
	case size == 0 && tasks[0].id != id:
		return unknown("%s of Slurm job %s completed, but evt did not see how many were submitted", spell.Count(len(tasks), "task"), id)
	}
	return Result{}
}
