// Package ready checks whether a server is ready: by a port, a URL or a command.
package ready

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"

	"evt/internal/sys/endpoint"
	"evt/internal/text/spell"
)

const (
	// The pause between rounds is a fraction of the time waited, within these bounds.
	minPause      = 100 * time.Millisecond
	maxPause      = 2*time.Second - minPause
	pauseFraction = 8

	// answerTime lets a dev server build the first page that it is asked for.
	answerTime = 30 * time.Second
	// glanceTime is how long Holding looks.
	glanceTime = 2 * time.Second

	// RefusalTime is how long a refusal may last before it is taken to be the server's last word.
	RefusalTime = 15 * time.Second
)

// What a verdict says of a Round that is Denied or Refused.
const (
	DeniedReason  = "evt is not allowed to connect from here, as in a sandbox"
	RefusalAdvice = "if the server is ready all the same, --ready COMMAND can check it in another way"
)

// A Check is one sign that a server is ready.
type Check struct {
	// Name is safe to print.
	Name string
	// Sign words the check when it holds.
	Sign string
	// Host and Port are where it connects. A command has neither.
	Host, Port string
	// Path is set for a URL that is a path alone, and so needs a job.
	Path string
	job  *Job
	try  func(ctx context.Context) result
}

// A result is one try of one check.
type result struct {
	// err is why it does not hold, and remark what to add to its Sign if it does.
	err    error
	remark string
	// status is that of an HTTP answer, and html says that this is a page.
	status int
	html   bool
}

// A refusal is an answer that more waiting is unlikely to change, such as a 401.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

// A Round is the result of trying each check once.
type Round struct {
	// Obstacles is empty when all checks hold.
	Obstacles []string
	// Signs words the checks when all hold, with the place where a redirect ended.
	Signs string
	// Refused says that waiting is unlikely to help: there was a 4xx answer, a bad
	// certificate, a loop of redirects, or a command that cannot be run.
	Refused bool
	// Denied says that evt may not connect at all, as in a sandbox.
	Denied bool
	// ServerError says that there was a 5xx answer other than 503, with which a server asks for time.
	ServerError bool
	// HTML says that an answer was a page, whose scripts no check runs.
	HTML bool
	// WrongPort says that the job listens, but not where a check connects.
	WrongPort bool
	// Strangers names the processes outside the job that serve the checks, when these hold.
	Strangers []string
}

// Holds reports whether nothing stands in the way.
func (r Round) Holds() bool { return len(r.Obstacles) == 0 }

// Checks must all hold at once.
type Checks []Check

// Signs words the checks when they hold.
func (checks Checks) Signs() string {
	return checks.signs(make([]result, len(checks)))
}

func (checks Checks) signs(results []result) string {
	var signs []string
	for i, check := range checks {
		signs = append(signs, check.Sign+results[i].remark)
	}
	return strings.Join(signs, ", and ")
}

func (checks Checks) try(ctx context.Context) []result {
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	results := make([]result, len(checks))
	var all sync.WaitGroup
	for i, check := range checks {
		all.Go(func() { results[i] = check.try(ctx) })
	}
	all.Wait()
	return results
}

// Try makes one round.
func (checks Checks) Try(ctx context.Context) Round {
	var round Round
	checks = checks.located()
	results := checks.try(ctx)
	for i, result := range results {
		round.HTML = round.HTML || result.html
		round.ServerError = round.ServerError || result.status/100 == 5 && result.status != http.StatusServiceUnavailable
		if result.err == nil {
			continue
		}
		round.Obstacles = append(round.Obstacles, checks[i].Name+": "+endpoint.Reason(result.err))
		round.Refused = round.Refused || errors.As(result.err, new(refusal))
		round.Denied = round.Denied || endpoint.Denied(result.err)
	}
	if round.Holds() {
		round.Signs = checks.signs(results)
	}
	checks.lookAtPorts(&round, results)
	return round
}

// Holding returns the checks that hold now, as far as a brief look shows.
func (checks Checks) Holding() Checks {
	ctx, cancel := context.WithTimeout(context.Background(), glanceTime)
	defer cancel()
	var holding Checks
	for i, result := range checks.try(ctx) {
		if result.err == nil {
			holding = append(holding, checks[i])
		}
	}
	return holding
}

// Unanswered is what stands in the way until a round has ended.
func (checks Checks) Unanswered() []string {
	var obstacles []string
	for _, check := range checks {
		obstacles = append(obstacles, check.Name+": no answer yet")
	}
	return obstacles
}

// Repeat tells each round, until told returns false or ctx ends.
// A round holds only once confirm rounds in a row have held.
func (checks Checks) Repeat(ctx context.Context, confirm int, told func(Round) bool) {
	start := time.Now()
	inARow := 0
	for {
		round := checks.Try(ctx)
		if round.Holds() {
			inARow++
		} else {
			inARow = 0
		}
		if round.Holds() && inARow < confirm {
			round = Round{Obstacles: []string{"the checks hold, but not yet " + spell.Count(confirm, "time") + " in a row"}}
		}
		if ctx.Err() != nil || !told(round) {
			return
		}
		pause := min(max(time.Since(start)/pauseFraction, minPause), maxPause)
		if 0 < inARow && inARow < confirm {
			pause = minPause
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}
