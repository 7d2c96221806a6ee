package record

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/keeper/judge"
	"evt/internal/record/state"
	"evt/internal/sys/ready"
	"evt/internal/sys/times"
	"evt/internal/text/line"
	"evt/internal/text/rules"
)

// checkTime bounds the round of checks with which a migration finds out whether a job is ready.
const checkTime = 2 * time.Second

// A migration gives verdicts to a record of evt 0.2.0, whose keeper stores none,
// by feeding its log to a Judge. Once the job has ended, they are stored for good.
type migration struct {
	judge  *judge.Judge
	checks ready.Checks
	// read is how much of the log the judge has had, and now the last time that it was given.
	read int64
	now  time.Time
	// evidence goes by the numbers that state.UnjudgedEnd and its like give.
	evidence map[int]state.Evidence
}

// JudgeConfig returns the rules of the job's run. Its World knows nothing but the log.
func (j *Job) JudgeConfig() (config judge.Config, err error) {
	config = judge.Config{Stall: j.Rules.Stall, Kill: j.Rules.Kill, Command: j.Command, PassesVerdict: j.PassesVerdict, World: judge.Blind{}}
	config.Select, err = rules.Select(j.Rules)
	if err != nil {
		return config, err
	}
	config.Watching.Begins, err = rules.Patterns(j.Rules, "--begins", j.Rules.Begins)
	if err != nil {
		return config, err
	}
	config.Checks, err = j.Checks(j.Rules)
	return config, err
}

// A LogWorld lets a Judge search a job's whole log for a cause.
type LogWorld struct {
	judge.Blind
	Job *Job
	// Size returns how much of the log the Judge has had.
	Size func() int64
}

// Reread implements judge.World.
func (w LogWorld) Reread(take func([]byte)) error { return w.Job.ReadLines(0, w.Size(), take) }

// Replay passes a part of the log to a Judge, as output of that time.
func (j *Job) Replay(to *judge.Judge, from, limit int64, at time.Time) {
	log := j.OpenLog(from, limit)
	defer log.Close()
	buffer := make([]byte, line.BlockSize)
	for {
		before := log.Offset
		n, err := log.Read(buffer)
		if log.Offset-int64(n) > before || err != nil && !errors.Is(err, io.EOF) {
			to.Missed()
		}
		if n == 0 {
			return
		}
		to.Output(buffer[:n], at)
	}
}

func (j *Job) startMigration() (*migration, error) {
	config, err := j.JudgeConfig()
	if err != nil {
		return nil, fmt.Errorf("%s: it is damaged: %w", j.dir, err)
	}
	position, err := j.Position()
	if err != nil {
		return nil, err
	}
	m := &migration{checks: config.Checks, now: j.Started, evidence: map[int]state.Evidence{}}
	config.World = LogWorld{Job: j, Size: func() int64 { return m.read }}
	m.judge = judge.New(config, m.now)
	if position.Met || position.Verdict == state.UnjudgedReady {
		m.judge.ResumeReady()
	}
	return m, nil
}

// migrate returns the status with the verdicts that its log and its exit bring.
func (j *Job) migrate(status state.JobStatus) (state.JobStatus, error) {
	if j.migration == nil {
		m, err := j.startMigration()
		if err != nil {
			return status, err
		}
		j.migration = m
	}
	m := j.migration
	size, outputAt := j.LogEnd()
	if !status.Ended.IsZero() {
		size = status.Size
	}
	status.OutputAt = outputAt
	if status.LogError != "" {
		status.Gaps = &state.Gaps{First: size, Last: size, Open: true}
		m.judge.Missed()
	}
	if size > m.read {
		m.now = times.Later(m.now, outputAt)
		j.Replay(m.judge, m.read, size, m.now)
		m.read = size
	}
	m.now = time.Now()
	if status.Ended.IsZero() {
		m.judgeRunning(outputAt)
	} else {
		m.judgeExit(Status{JobStatus: status})
	}
	status.Verdicts = m.publish()
	if status.End != nil {
		status.End.At = status.Ended
		j.storeMigration(status)
	}
	return status, nil
}

func (m *migration) judgeRunning(outputAt time.Time) {
	if m.judge.WantsChecks() {
		ctx, cancel := context.WithTimeout(context.Background(), checkTime)
		defer cancel()
		m.judge.Checked(m.checks.Try(ctx), m.now)
	}
	// The first tick takes the time in which nobody looked for time asleep.
	m.judge.Tick(m.now)
	m.judge.ResumeSilence(outputAt)
	m.judge.Tick(m.now)
}

func (m *migration) judgeExit(status Status) {
	if status.Stopped {
		m.judge.AskedToStop()
	}
	m.judge.Exited(status.Exit(), m.now)
	m.judge.OutputClosed(m.now)
	// The time that checks get after an exit is long past.
	m.judge.Tick(m.now.Add(time.Minute))
}

// publish returns the judge's verdicts under their fixed numbers.
func (m *migration) publish() state.Verdicts {
	verdicts, evidence := m.judge.Publish(m.read)
	renumber := func(verdict *state.Verdict, number int) {
		for _, e := range evidence {
			if e.Number == verdict.Number {
				e.Number = number
				m.evidence[number] = e
			}
		}
		verdict.Number = number
		verdict.Repeats = 0
	}
	numbers := map[state.VerdictKind]int{state.Ready: state.UnjudgedReady, state.Failure: state.UnjudgedFailure}
	for i := range verdicts.Standing {
		verdict := &verdicts.Standing[i]
		renumber(verdict, max(numbers[verdict.Kind], state.UnjudgedStall))
	}
	if verdicts.End != nil {
		end := *verdicts.End
		renumber(&end, state.UnjudgedEnd)
		verdicts.End = &end
	}
	verdicts.Count = state.UnjudgedFailure
	return verdicts
}

// storeMigration ignores errors: a reader that cannot write works the verdict out again next time.
func (j *Job) storeMigration(status state.JobStatus) {
	held, err := lock(j.path(positionLock), unix.LOCK_EX, lockPatience)
	if err != nil {
		return
	}
	defer held.Close()
	if j.migration.evidence[state.UnjudgedEnd].Write(j.evidencePath(state.UnjudgedEnd)) == nil {
		_ = status.Write(j.path(statusFile))
	}
}
