package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"evt/emit"
	"evt/internal/job"
	"evt/internal/manual"
	"evt/internal/ready"
	"evt/internal/state"
	"evt/internal/subject"
	watched "evt/internal/subject/job"
	readysubject "evt/internal/subject/ready"
)

var waitCommand = command{manual.Command{
	Name:    "wait",
	Usage:   "evt wait [FLAGS] [NAME...]",
	Summary: "wait for jobs, a port or a URL",
	About: "Starts nothing, and judges jobs as run would, from where their last watch stopped. " +
		"With no pattern, condition or check of its own it uses the run's. With no job it waits for --port and --http.",
	Takes: manual.Jobs,
	Examples: []manual.Example{
		{Does: "Get its true result, now or tomorrow", Line: "evt wait train"},
		{Does: "Wait for two of three", Line: "evt wait shard1 shard2 shard3 --need 2"},
		{Does: "Wait for a database", Line: "evt wait --port 5432"},
	},
}, func() grammar { return new(waitFlags) }}

type waitFlags struct {
	Names []string `arg:"" optional:"" sep:"none"`
	Need  *need    `placeholder:"all|any|N" group:"The job" help:"How many jobs must be done (all)."`
	jobFlags
	watchFlags
	onceFlag
}

func (f *jobFlags) addTo(r state.Rules) state.Rules {
	r.Ports, r.URLs = f.Port, f.HTTP
	return r
}

func checksOf(r state.Rules) (checks ready.Checks, err error) {
	for _, text := range r.Ports {
		check, err := ready.Port(text)
		if err != nil && strings.Contains(text, "@") {
			return nil, fmt.Errorf("--port: %w", err)
		} else if err != nil {
			return nil, fmt.Errorf("--port %q: %w", text, err)
		}
		checks = append(checks, check)
	}
	for _, text := range r.URLs {
		check, err := ready.URL(text)
		if err != nil {
			return nil, fmt.Errorf("--http: %w", err)
		}
		checks = append(checks, check)
	}
	return checks, nil
}

// subjectFor returns a watch by these rules, which has yet to be given its job.
func (f *jobFlags) subjectFor(r state.Rules, p *plan) (*watched.Subject, error) {
	options, err := optionsOf(r, awaiting{verdict: true}, p.Outbox.Window)
	if err != nil {
		return nil, err
	}
	return f.subjectWith(options, r, p)
}

// subjectWith is subjectFor with the rules' patterns parsed already.
func (f *jobFlags) subjectWith(options subject.Options, r state.Rules, p *plan) (s *watched.Subject, err error) {
	s = &watched.Subject{Options: options, Kill: f.Kill, GivesUp: p.Timeout == 0 && r.Stall == 0}
	if p.tees = f.Tee; f.Tee {
		s.Tee = os.Stderr
	}
	s.Checks, err = checksOf(r)
	return s, err
}

// recorded returns the rules of a job's run, without the signs of success that were met.
func recorded(j *job.Job, progress state.JobProgress) state.Rules {
	r := j.Rules
	if progress.Met {
		// A server that is ready may well be silent.
		r.Done, r.DoneIf, r.Ports, r.URLs, r.Confirm, r.Stall = nil, nil, nil, nil, 0, 0
	}
	return r
}

// rulesFor returns this wait's own rules, or else the run's with the flags that only refine them.
func (f *waitFlags) rulesFor(j *job.Job, progress state.JobProgress) state.Rules {
	own, r := f.addTo(f.rules()), recorded(j, progress)
	if override(&r.Stall, f.Valves.Stall); len(slices.Concat(own.Match, own.Done, own.Failed, own.MatchIf, own.DoneIf, own.FailedIf, own.Ports, own.URLs)) > 0 {
		own.Stall = r.Stall
		return own
	}
	r.Exclude, r.Crashes, r.Dedupe, r.NoTraces = slices.Concat(r.Exclude, own.Exclude), r.Crashes || own.Crashes, r.Dedupe || own.Dedupe, r.NoTraces || own.NoTraces
	r.Before, r.After, r.Confirm = cmp.Or(own.Before, r.Before), cmp.Or(own.After, r.After), cmp.Or(own.Confirm, r.Confirm)
	return r
}

func (f *waitFlags) execute([]string) (int, error) {
	p, err := f.plan(f.addTo(f.rules()), awaiting{verdict: true, success: len(f.Names) > 0})
	if err != nil {
		return 0, err
	}
	if p.Outbox.Once = f.Once; len(f.Names) == 0 {
		return f.awaitChecks(p)
	}
	jobs, err := findJobs(f.Names)
	if err != nil {
		return 0, err
	}
	if f.Need != nil {
		if p.Need = max(int(*f.Need), 0); p.Need > len(jobs) {
			return 0, fmt.Errorf("--need %d is more than the %s named", p.Need, emit.Count(len(jobs), "job"))
		}
	}
	var subjects []subject.Subject
	var options []*subject.Options
	for _, j := range jobs {
		j.Attend()
		progress, err := j.Progress()
		if err != nil {
			return 0, err
		}
		rules := f.rulesFor(j, progress)
		s, err := f.subjectFor(rules, p)
		if err != nil {
			return 0, err
		}
		s.Job, s.Progress, s.RecordKey, s.Labelled = j, progress, doneKey(j.Rules), len(jobs) > 1
		if rules.Dedupe && len(subjects) == 0 {
			s.Dedupe = &s.Progress.Dedupe
			p.Outbox.Dedupe = s.Dedupe
		}
		subjects, options = append(subjects, s), append(options, &s.Options)
	}
	if p.Rearm = ""; len(jobs) > 1 && !f.Kill {
		p.Rearm = "those that run go on: evt wait " + strings.Join(f.Names, " ")
		if p.Need > 0 {
			p.Rearm += fmt.Sprint(" --need ", p.Need)
		}
	}
	if slices.ContainsFunc(jobs, watched.Doomed) {
		p.Rearm = ""
	}
	p.connect(options...)
	return p.watch(subjects...), nil
}

func (f *waitFlags) awaitChecks(p *plan) (int, error) {
	checks, err := checksOf(f.addTo(f.rules()))
	switch selection := &p.options.Select; {
	case err != nil:
		return 0, err
	case len(checks) == 0:
		return 0, errors.New("name a job, or give --port or --http; evt jobs lists the jobs")
	case selection.Reports() || selection.Decides() || f.Kill || f.Need != nil || p.options.Stall > 0:
		return 0, errors.New("patterns, conditions, --stall, --kill and --need are for a job; name one")
	}
	p.expireByDefault()
	p.connect()
	return p.watch(&readysubject.Subject{Checks: checks, Confirm: p.options.Select.Confirm}), nil
}

// findJobs returns each named job once.
func findJobs(names []string) (jobs []*job.Job, err error) {
	project, err := job.Here()
	for i := 0; i < len(names) && err == nil; i++ {
		if slices.Index(names, names[i]) == i {
			var j *job.Job
			j, err = project.Find(names[i])
			jobs = append(jobs, j)
		}
	}
	return jobs, err
}
