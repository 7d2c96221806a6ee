// Package slurm follows a Slurm job for a keeper, through Slurm's own commands and a link,
// which may stay on this machine. Scheduling is left to Slurm.
//
// sbatch runs once (submit.go). From then on the job is its output files (output.go), and
// what the controller, or else accounting, says of its tasks (cluster.go, task.go).
package slurm

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"evt/internal/record/state"
	"evt/internal/sys/proc"
	"evt/internal/sys/remote"
)

const (
	// submitPatience is how long a start or a stop waits for the job's id.
	submitPatience = 15 * time.Second
	// countingTime is how soon after the submission the controller still has all of an array's tasks.
	countingTime = time.Minute
	// accountingLag is how long accounting may take to have a result that the controller has forgotten.
	accountingLag = 45 * time.Second
)

// askPause returns the time between two questions to the controller, which serves a whole cluster.
func askPause(waited time.Duration) time.Duration {
	if waited >= time.Minute {
		return 30 * time.Second
	}
	return max(waited/4, 500*time.Millisecond)
}

// A Recorder takes what becomes of a Job.
type Recorder interface {
	// Store takes the progress that fits the output so far. If durable, it is saved before any more output.
	Store(progress state.Slurm, durable bool)
	Output(text []byte)
	// Stands says why the job does not run now, and why its output is not judged. Either may be "".
	Stands(queued, unseen string)
	// Heard says that the job had not ended by a time, and that its output up to then has come.
	Heard(upTo time.Time)
	LinkLost(why error)
	LinkRestored()
	// TaskFailed tells of an array that goes on. The output is that task's.
	TaskFailed(reason string)
	End(Result)
}

// A Result is how a job has ended. With no Failure and no Unknown, its Status speaks for itself.
type Result struct {
	Status  proc.Status
	Failure string
	Unknown error
	// Missed says why some output may not have been read.
	Missed string
}

// A Job is a Slurm job, from its submission on.
type Job struct {
	// BeforeSignal is called before the job is signalled or cancelled.
	BeforeSignal func()

	submission *submission
	recorder   Recorder
	// begunAt is when evt run was called.
	begunAt time.Time
	// submitted closes when the submission is settled, and gone when the job has its result and has left the queue.
	submitted, gone chan struct{}
	// wake ends a pause.
	wake chan struct{}

	// mu guards the rest, and the use of the link.
	mu       sync.Mutex
	cluster  cluster
	progress state.Slurm
	tasks    roll
	output   output
	// waitingSince sets the pace of the questions. askedAt is the last that got an answer, and askError Slurm's failure since.
	waitingSince, askedAt, nextAsk time.Time
	askError                       error
	// lostAt is when the link or Slurm stopped answering, and overAt when the job was first seen not to go on. Either may be zero.
	lostAt, overAt time.Time
	noAccounting   bool
	toldOfTask     bool
	result         *Result
}

// New returns the job that sbatch submits, or has submitted. With no runner, it takes over sbatch's link.
// logged is how much output there has been, which may be more than progress has counted.
func New(sbatch *remote.Process, runner *remote.Runner, progress state.Slurm, logged int64, begunAt time.Time) *Job {
	progress.Files = slices.Clone(progress.Files)
	if at := progress.Writing; at >= 0 && at < len(progress.Files) && logged > progress.Logged {
		cursor := &progress.Files[at].Cursor
		*cursor = state.Cursor{Inode: cursor.Inode, Offset: cursor.Offset + logged - progress.Logged}
	}
	return &Job{
		submission: &submission{Process: sbatch, id: progress.ID, cluster: progress.Cluster},
		cluster:    cluster{runner: runner, folder: progress.Folder, variables: progress.Variables},
		progress:   progress,
		output:     output{sizes: map[string]int64{}},
		begunAt:    begunAt,
		submitted:  make(chan struct{}), gone: make(chan struct{}), wake: make(chan struct{}, 1),
	}
}

// Begin returns the progress of a job that is about to be submitted by a command.
func Begin(command []string) *state.Slurm {
	folder, variables := settingsOf(command, "sbatch")
	return &state.Slurm{Folder: folder, Variables: variables, OpenMode: openMode(strings.Join(command, " ")), Writing: remarks}
}

// settingsOf returns what says which Slurm a command talks to.
func settingsOf(command []string, program string) (folder string, variables []string) {
	rest, _ := arguments(command, program)
	at := len(command) - len(rest) - 1
	for _, word := range command[:at] {
		if strings.HasPrefix(word, "SLURM_CONF=") || strings.HasPrefix(word, "PATH=") {
			variables = append(variables, word)
		}
	}
	if strings.HasPrefix(command[at], "/") {
		folder = strings.TrimSuffix(command[at], program)
	}
	return folder, variables
}

// AwaitID gives sbatch some time before Follow, so that the start can name the job. It returns the progress.
func (j *Job) AwaitID() state.Slurm {
	for began := time.Now(); !j.submission.settled() && time.Since(began) < submitPatience; {
		j.submission.advance()
	}
	j.noteSubmission()
	return j.progress
}

func (j *Job) noteSubmission() {
	s := j.submission
	j.progress.ID = s.id
	j.progress.Cluster = s.cluster
	j.progress.NoID = s.id == "" && s.end != nil
	j.progress.InDoubt = j.progress.NoID && s.doubt() != nil
	j.cluster.name = s.cluster
}

// Follow returns when nothing of the job is left in the queue. That may be long after its End.
func (j *Job) Follow(recorder Recorder) {
	j.recorder = recorder
	j.submit()
	var pause time.Duration
	for !j.Gone() {
		select {
		case <-time.After(pause):
		case <-j.wake:
		}
		pause = j.advance(pause)
	}
}

// submit sees the submission to its end.
func (j *Job) submit() {
	s := j.submission
	for !s.settled() {
		switch event := s.advance(); event.Kind {
		case proc.LinkLost:
			j.recorder.LinkLost(event.Err)
		case proc.LinkRestored:
			j.recorder.LinkRestored()
		}
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	defer close(j.submitted)
	j.noteSubmission()
	j.store(true)
	j.remark(s.output)
	j.waitingSince = time.Now()
	if !j.progress.Tidied {
		j.progress.Tidied = s.tidy() == nil
		j.store(false)
	}
	if j.cluster.runner == nil {
		j.cluster.runner = s.Runner()
	}
	s.Close()
	if s.id == "" {
		close(j.gone)
		j.recorder.End(Result{Status: s.end.Status, Unknown: s.doubt()})
	}
}

// advance takes one look, and returns the pause before the next, given the last one.
func (j *Job) advance(pause time.Duration) time.Duration {
	j.mu.Lock()
	defer j.mu.Unlock()
	hadOutput, err := j.look()
	if err != nil {
		j.lostAt = cmp.Or(j.lostAt, time.Now())
		j.recorder.LinkLost(err)
		return remote.RetryPause(time.Since(j.lostAt))
	}
	if !j.lostAt.IsZero() {
		j.lostAt = time.Time{}
		j.recorder.LinkRestored()
	}
	if j.result == nil && !j.output.behind {
		j.judge()
	}
	if j.result != nil && !j.tasks.inQueue() {
		close(j.gone)
	}
	switch {
	case !j.progress.Started || j.result != nil:
		return time.Until(j.nextAsk)
	case j.output.behind:
		return 0
	case hadOutput:
		return remote.QuietPause(0)
	}
	return remote.QuietPause(pause)
}

// look asks Slurm if that is due, and then reads the output. That goes on while Slurm does not answer.
func (j *Job) look() (hadOutput bool, err error) {
	if !time.Now().Before(j.nextAsk) {
		if err := j.ask(); err != nil && j.askError == nil {
			return false, err
		}
	}
	if j.askedAt.IsZero() {
		return false, j.askError
	}
	if j.result == nil {
		hadOutput, err = j.read()
	}
	return hadOutput, cmp.Or(err, j.askError)
}

// ask brings the tasks up to date. A failure of Slurm's is also kept in askError, since only the next question can mend it.
func (j *Job) ask() error {
	now := time.Now()
	j.askError = nil
	err := j.learnTasks()
	if err == nil {
		err = j.findOutput()
	}
	if errors.As(err, new(*slurmError)) {
		j.askError = err
	} else if err != nil {
		return err
	}
	j.nextAsk = time.Now().Add(askPause(time.Since(j.waitingSince)))
	if err == nil {
		j.askedAt = now
		j.store(true)
		j.recorder.Stands(j.tasks.waitsFor(), j.unseen())
	}
	return err
}

func (j *Job) learnTasks() error {
	p := &j.progress
	listed, err := j.cluster.queue(p.ID)
	if err != nil {
		return err
	}
	j.tasks.takeQueue(listed)
	if p.SubmittedAt == 0 && len(listed) > 0 {
		p.SubmittedAt = listed[0].submittedAt
		// The wall clock counts the time that a laptop was asleep.
		if time.Now().Round(0).Sub(j.begunAt) < countingTime {
			p.Tasks = len(listed)
		}
	}
	if !j.tasks.goesOn() && j.lacksResults() {
		recorded, err := j.cluster.accounts(p.ID)
		if err != nil && !errors.Is(err, errNoAccounting) {
			return err
		}
		j.tasks.takeAccounts(recorded, p.SubmittedAt)
		j.noAccounting = err != nil
	}
	for _, t := range j.tasks.all() {
		p.IsArray = p.IsArray || t.id != p.ID
		p.Restarts = max(p.Restarts, t.restarts)
	}
	if j.tasks.goesOn() {
		j.overAt = time.Time{}
	} else if j.overAt.IsZero() {
		j.overAt = time.Now()
	}
	return nil
}

// lacksResults reports that the controller has forgotten some of the job, or may have.
func (j *Job) lacksResults() bool {
	return j.tasks.result(j.progress.ID, j.progress.Tasks).Unknown != nil || len(j.tasks.all()) < j.progress.Tasks
}

// judge is for a job whose output has been read as far as it goes.
func (j *Job) judge() {
	if j.tasks.goesOn() {
		if j.output.trouble == "" || j.unseen() != "" {
			j.recorder.Heard(j.askedAt)
		}
		if failed := j.tasks.failed(); len(failed) > 0 && !j.toldOfTask {
			j.toldOfTask = true
			j.recorder.TaskFailed(failed[0].failure())
		}
		return
	}
	result := j.tasks.result(j.progress.ID, j.progress.Tasks)
	accountingMayLag := result.Unknown != nil && !j.noAccounting && j.askedAt.Sub(j.overAt) < accountingLag
	fileMayCome := j.output.trouble != "" && time.Since(j.overAt) < lastFileTime
	if accountingMayLag || fileMayCome {
		return
	}
	j.result = &result
	result.Missed = cmp.Or(j.unseen(), j.missed())
	j.recorder.End(result)
}

func (j *Job) store(durable bool) {
	progress := j.progress
	progress.Files = slices.Clone(progress.Files)
	j.recorder.Store(progress, durable)
}

// Gone reports that the job has its result, and that nothing of it is left in the queue.
func (j *Job) Gone() bool {
	select {
	case <-j.gone:
		return true
	default:
		return false
	}
}
