package source

import (
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/line"
	"evt/internal/proc"
)

// Poll runs a probe again and again.
type Poll struct {
	Argv []string
	// Every is the pause between probes; a Timeout of 0 is none.
	Every, Timeout time.Duration

	output, errorOutput *line.Splitter

	mu      sync.Mutex
	stopped bool
	// current is the probe that has not been waited for; over closes when it has.
	current *proc.Job
	over    chan struct{}
}

// Watch probes until told to stop.
func (p *Poll) Watch(report Report) {
	p.output, p.errorOutput = line.NewSplitter(), line.NewSplitter()
	for report(ProbeStarted{}) && report(p.probe(report)) {
		time.Sleep(p.Every)
	}
}

func (p *Poll) probe(report Report) ProbeEnded {
	job, over, err := p.start()
	if err != nil {
		return ProbeEnded{Problem: err.Error(), NotStarted: true}
	}
	defer close(over)
	defer job.Wait()
	inTime := func() bool { return true }
	if p.Timeout > 0 {
		inTime = time.AfterFunc(p.Timeout, job.Stop).Stop
	}
	p.output.Restart()
	p.errorOutput.Restart()
	status, err := relay(job, p.output, p.errorOutput, report)
	switch {
	case !inTime() && err != nil:
		return ProbeEnded{Problem: "timed out after " + p.Timeout.String()}
	case err != nil:
		job.Stop()
		return ProbeEnded{Problem: err.Error()}
	}
	job.Release()
	return ProbeEnded{Status: status}
}

func (p *Poll) start() (*proc.Job, chan struct{}, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return nil, nil, errWatchEnded
	}
	job, err := proc.Start(proc.Spec{Argv: p.Argv, Probe: true})
	if err == nil {
		p.current, p.over = job, make(chan struct{})
	}
	return job, p.over, err
}

// Stop ends the probe that is running, and starts no other.
func (p *Poll) Stop(unix.Signal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped = true; p.current != nil {
		p.current.Stop()
	}
}

// Wait waits for the last probe to end.
func (p *Poll) Wait() {
	if p.current != nil {
		<-p.over
	}
}

// Kill ends the last probe at once.
func (p *Poll) Kill() {
	if p.current != nil {
		p.current.Kill()
	}
}
