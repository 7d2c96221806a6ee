package ready

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"evt/internal/sys/endpoint"
	"evt/internal/sys/ports"
	"evt/internal/sys/proc"
)

// lookInterval spaces the looks at the ports of a job whose checks fail. On macOS each runs a program.
const lookInterval = time.Second

// A Job is the one of this machine that checks are about.
type Job struct {
	Process func() proc.Identity
	// Output returns the start of its output, as clean lines.
	Output func() []byte

	// ports are those on which it listened at lookedAt, if known.
	mu       sync.Mutex
	ports    []int
	known    bool
	lookedAt time.Time
}

// Of returns checks whose rounds also say where the job listens, and who else has their ports.
func (checks Checks) Of(job *Job) Checks {
	checks = slices.Clone(checks)
	for i := range checks {
		checks[i].job = job
	}
	return checks
}

// listensOn takes a new look if the last is older than maxAge.
func (j *Job) listensOn(maxAge time.Duration) (numbers []int, known bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if time.Since(j.lookedAt) < maxAge {
		return j.ports, j.known
	}
	listeners, known := ports.OfJob(j.Process())
	for _, listener := range listeners {
		numbers = append(numbers, listener.Port)
	}
	j.ports = slices.Compact(numbers)
	j.known = known
	j.lookedAt = time.Now()
	return j.ports, known
}

// loopbackPort is 0 for a check of another machine, and for a command.
func (c Check) loopbackPort() int {
	if !endpoint.IsLoopback(c.Host) {
		return 0
	}
	port, _ := strconv.Atoi(c.Port)
	return port
}

// LoopbackPorts returns the ports of this machine to which the checks connect.
func (checks Checks) LoopbackPorts() (numbers []int) {
	for _, check := range checks {
		if port := check.loopbackPort(); port != 0 && !slices.Contains(numbers, port) {
			numbers = append(numbers, port)
		}
	}
	return numbers
}

// lookAtPorts adds to a round what a reader would ask ss or lsof.
func (checks Checks) lookAtPorts(round *Round, results []result) {
	if len(checks) == 0 || checks[0].job == nil {
		return
	}
	job := checks[0].job
	checked := checks.LoopbackPorts()
	maxAge := lookInterval
	if round.Holds() {
		maxAge = 0
	}
	own, known := job.listensOn(maxAge)
	if !known {
		return
	}
	var strangers []string
	misses := false
	for i, check := range checks {
		port := check.loopbackPort()
		if slices.Contains(own, port) || port == 0 && check.Path == "" {
			continue
		}
		misses = misses || results[i].err != nil
		if port == 0 || errors.Is(results[i].err, syscall.ECONNREFUSED) {
			continue
		}
		if holder, found := ports.Holder(port); found && !job.Process().Includes(holder.Pid) {
			strangers = append(strangers, fmt.Sprintf("port %d is served from outside the job, by %s", port, holder.Describe()))
		}
	}
	strangers = slices.Compact(strangers)
	if round.Holds() {
		round.Strangers = strangers
		return
	}
	round.Obstacles = append(round.Obstacles, strangers...)
	if slices.ContainsFunc(own, func(port int) bool { return !slices.Contains(checked, port) }) {
		round.Obstacles = append(round.Obstacles, "the job listens on "+spellPorts(own))
		round.WrongPort = misses
	}
}

func spellPorts(numbers []int) string {
	const most = 5
	var names []string
	for _, port := range numbers[:min(len(numbers), most)] {
		names = append(names, strconv.Itoa(port))
	}
	switch {
	case len(numbers) == 1:
		return "port " + names[0]
	case len(numbers) > most:
		return fmt.Sprintf("ports %s and %d more", strings.Join(names, ", "), len(numbers)-most)
	}
	return "ports " + strings.Join(names, ", ")
}

// Listener returns when the newest process of the job started that listens for the checks, or the zero time.
func (checks Checks) Listener() (started time.Time) {
	if len(checks) == 0 || checks[0].job == nil {
		return started
	}
	checked := checks.located().LoopbackPorts()
	listeners, _ := ports.OfJob(checks[0].job.Process())
	for _, listener := range listeners {
		counts := len(checked) == 0 || slices.Contains(checked, listener.Port)
		if counts && listener.StartTime().After(started) {
			started = listener.StartTime()
		}
	}
	return started
}

var errNoURL = errors.New("the job has printed no local URL")

func pathCheck(text string) (Check, error) {
	parsed, err := url.Parse(text)
	if err != nil {
		return Check{}, errors.New("the path does not parse; write it as in /health")
	}
	try := func(context.Context) result { return result{err: errNoURL} }
	return Check{Name: parsed.Path, Sign: parsed.Path + " answers", Path: text, try: try}, nil
}

// located gives each path its whole URL, if the job has one by now.
func (checks Checks) located() Checks {
	checks = slices.Clone(checks)
	for i, check := range checks {
		if check.Path == "" || check.job == nil {
			continue
		}
		origin, listens := check.job.origin()
		if whole, err := URL(origin + check.Path); err == nil && listens {
			whole.job = check.job
			checks[i] = whole
		} else if origin != "" {
			// It is not tried, since that may be another's server.
			checks[i].try = func(context.Context) result { return result{err: errors.New("the job does not listen at " + origin)} }
		}
	}
	return checks
}

var printedURL = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(https?)://([\w.-]+|\[[\da-f:]+\]):(\d+)`)
})

// origin returns the first local URL that the job has printed and listens on, or else the last that it has printed.
func (j *Job) origin() (origin string, listens bool) {
	listensOn := sync.OnceValues(func() ([]int, bool) { return j.listensOn(0) })
	for _, found := range printedURL().FindAllStringSubmatch(string(j.Output()), -1) {
		scheme, host := found[1], found[2]
		port, _ := strconv.Atoi(found[3])
		if !endpoint.IsLoopback(strings.Trim(host, "[]")) {
			continue
		}
		if host == "0.0.0.0" || host == "[::]" {
			host = "localhost"
		}
		origin = fmt.Sprintf("%s://%s:%d", scheme, host, port)
		if own, _ := listensOn(); slices.Contains(own, port) {
			return origin, true
		}
	}
	return origin, false
}
