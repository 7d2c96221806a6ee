package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"evt/internal/cli/manual"
	"evt/internal/keeper"
	"evt/internal/record"
	"evt/internal/text/spell"
	"evt/internal/watch/checks"
	"evt/internal/watch/jobs"
	"evt/internal/watch/subject"
)

var waitCommand = command{manual.Command{
	Name:    "wait",
	Usage:   "evt wait [FLAGS] [NAME...]",
	Summary: "wait for jobs, a port or a URL",
	About: "Starts nothing. Gives a job's verdict if that has not been reported, and otherwise waits for the next; an ended job's is given any number of times. " +
		"Signs of success and --stall replace the run's for this watch only. With no name it waits for --port, --http and --ready, or else for the named jobs that have a verdict to report.",
	Takes: manual.Jobs,
	Examples: []manual.Example{
		{Does: "Get its true result, now or tomorrow", Line: "evt wait train"},
		{Does: "Wait for two of three", Line: "evt wait shard1 shard2 shard3 --need 2"},
		{Does: "Wait for a database", Line: "evt wait --port 5432"},
	},
}, func() grammar { return new(waitFlags) }}

type waitFlags struct {
	Names     []string `arg:"" optional:"" sep:"none"`
	Need      *need    `placeholder:"all|any|N" group:"The job" help:"How many jobs must be done (all)."`
	KeepGoing bool     `group:"The job" help:"Wait for all jobs, even after one has failed."`
	jobFlags
	watchFlags
	onceFlag
	nameFlags
}

func (f *jobFlags) applyTo(s *jobs.Subject) {
	s.Kill = f.Kill
	if f.Tee {
		s.Tee = os.Stderr
	}
}

func (f *waitFlags) execute([]string) (int, error) {
	onlyChecks := len(f.Names) == 0 && f.rules().HasChecks()
	p, err := f.plan(f.rules(), awaiting{verdict: true, success: !onlyChecks})
	if err != nil {
		return 0, err
	}
	p.Outbox.Once = f.Once
	p.hidesStatus = f.Tee
	if onlyChecks {
		return f.awaitChecks(p)
	}
	found, err := f.jobs()
	if err != nil {
		return 0, err
	}
	return f.awaitJobs(found, p)
}

func (f *waitFlags) jobs() ([]*record.Job, error) {
	if len(f.Names) == 0 {
		return jobs.Awaited()
	}
	return jobs.Find(f.Names)
}

func (f *waitFlags) awaitJobs(found []*record.Job, p *plan) (int, error) {
	if f.Need != nil {
		p.Need = max(int(*f.Need), 0)
	}
	if p.Need > len(found) {
		return 0, fmt.Errorf("--need %d is more than the %s named", p.Need, spell.Count(len(found), "job"))
	}
	if f.KeepGoing && p.Need > 0 {
		return 0, errors.New("--keep-going waits for every job, while --need ends once enough are done; leave out one of them")
	}
	p.KeepGoing = f.KeepGoing
	if f.isJob() {
		return f.waitAsJob(found, p)
	}
	p.Outbox.Dedupe = nil
	wait := jobs.Wait{Rules: f.rules(), Options: p.options, HasStall: f.Valves.Stall != nil, Timed: p.Timeout > 0, Jobs: len(found), ForAll: len(f.Names) == 0}
	var subjects []subject.Subject
	var options []*subject.Options
	for _, j := range found {
		s, dedupes, err := wait.On(j)
		if err != nil {
			return 0, err
		}
		f.applyTo(s)
		if dedupes {
			p.dedupeJob(s)
		}
		subjects = append(subjects, s)
		options = append(options, &s.Options)
	}
	p.Rearm = f.rearmAdvice(found, p.Need)
	p.RearmRest = func(running []int) string {
		var rest []*record.Job
		for _, i := range running {
			rest = append(rest, found[i])
		}
		return f.waitAdvice(rest)
	}
	p.connect(options...)
	return p.watch(subjects...), nil
}

// dedupeJob has the outbox count the repeats among one job's lines. With several
// such jobs it keeps one memory for all, which is stored with each.
func (p *plan) dedupeJob(s *jobs.Subject) {
	if p.Outbox.Dedupe == nil {
		p.Outbox.Dedupe = new(s.Position.Dedupe.Clone())
	} else {
		p.Outbox.Dedupe.Reported = append(p.Outbox.Dedupe.Reported, s.Position.Dedupe.Reported...)
		slices.Sort(p.Outbox.Dedupe.Reported)
		p.Outbox.Dedupe.Reported = slices.Compact(p.Outbox.Dedupe.Reported)
	}
	s.Dedupe = p.Outbox.Dedupe
	if s.Labelled {
		p.Outbox.DedupeOnly = append(p.Outbox.DedupeOnly, s.Job.Name)
	}
}

// rearmAdvice is for several jobs. A single one gives its own.
func (f *waitFlags) rearmAdvice(found []*record.Job, need int) string {
	if len(found) == 1 || f.Kill || slices.ContainsFunc(found, (*record.Job).DiesWithThisCall) {
		return ""
	}
	if need > 0 {
		return fmt.Sprint(f.waitAdvice(found), " --need ", need)
	}
	return f.waitAdvice(found)
}

func (f *waitFlags) waitAdvice(found []*record.Job) string {
	var handles []string
	for _, j := range found {
		handles = append(handles, j.Handle())
	}
	if f.KeepGoing && len(found) > 1 {
		handles = append(handles, "--keep-going")
	}
	return "those that run go on: evt wait " + strings.Join(handles, " ")
}

func (f *waitFlags) awaitChecks(p *plan) (int, error) {
	given, err := keeper.GivenChecks(new(record.Job), f.rules())
	switch selection := &p.options.Select; {
	case err != nil:
		return 0, err
	case f.Need != nil || f.KeepGoing:
		return 0, errors.New("--need and --keep-going are for several jobs; name them, or leave that out, since all checks must hold")
	case selection.Reports() || selection.Decides() || f.Kill || p.options.Stall > 0:
		return 0, errors.New("patterns, conditions, --stall and --kill are for a job; name one")
	}
	if f.isJob() {
		return f.runAsJob(f, p, false)
	}
	p.expireByDefault()
	p.connect()
	return p.watch(&checks.Subject{Checks: given, Confirm: p.options.Select.Confirm}), nil
}
