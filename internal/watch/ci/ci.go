// Package ci waits for the checks of one commit on GitHub. It gets there only through
// the user's gh, so evt never holds a token.
//
// An argument becomes a target, with the help of the local clone, and the target one
// pinned commit. Each round then fetches a snapshot, and the pure judge says how that stands.
package ci

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"evt/emit"
	"evt/internal/watch/subject"
)

// A Request is the commits that one call of evt waits for.
type Request struct {
	// Stall, unless it is 0, is how long the checks may stay as they are.
	Stall time.Duration
	// OnState, if set, gets a line for a person whenever the checks change.
	OnState func(line []byte)

	targets []target
	clone   *clone
	gh      runner
	now     func() time.Time
	sleep   func(context.Context, time.Duration) bool

	// home is the repository of the targets that name none. gh is asked for it once.
	home struct {
		sync.Mutex
		// named is GH_REPO, which gh repo view does not heed by itself.
		named      string
		host, repo string
	}
}

// NewRequest reads the arguments and the local clone, and does not use the network. No argument is HEAD.
func NewRequest(args []string) (*Request, error) {
	program, err := exec.LookPath("gh")
	if err != nil {
		return nil, errors.New("evt ci needs gh, GitHub's own command; install it from https://cli.github.com, and " + loginFix)
	}
	r := &Request{gh: runnerOf(program, os.Environ()), now: time.Now, sleep: subject.Sleep}
	r.home.named = os.Getenv("GH_REPO")
	return r, r.addTargets(args)
}

func (r *Request) addTargets(args []string) (err error) {
	if len(args) == 0 {
		args = []string{"HEAD"}
	}
	r.clone, err = readClone()
	cloneErr := err
	for _, arg := range args {
		var t target
		switch {
		case isURL(arg):
			t, err = targetOfURL(arg)
		case cloneErr != nil && r.home.named == "":
			err = cloneErr
		default:
			t, err = r.clone.targetOf(arg)
		}
		if err != nil {
			return err
		}
		if !slices.Contains(r.targets, t) {
			r.targets = append(r.targets, t)
		}
	}
	return nil
}

// Subjects returns one for each commit.
func (r *Request) Subjects() (subjects []subject.Subject) {
	for _, t := range r.targets {
		subjects = append(subjects, &watcher{Request: r, target: t})
	}
	return subjects
}

// usagePatience is how long CheckUsage waits. gh finds such errors before it uses the network.
const usagePatience = 10 * time.Second

// CheckUsage returns the error that would make the watch end as USAGE, for one that is about to become a job.
func (r *Request) CheckUsage() error {
	ctx, cancel := context.WithTimeout(context.Background(), usagePatience)
	defer cancel()
	for _, t := range r.targets {
		_, err := r.locate(ctx, t)
		if final, ok := errors.AsType[finalError](err); ok && final.word == emit.Usage {
			return final
		}
	}
	return nil
}

// locate gives a target its host and repository.
func (r *Request) locate(ctx context.Context, t target) (_ target, err error) {
	if t.host != "" {
		return t, nil
	}
	home := &r.home
	home.Lock()
	defer home.Unlock()
	if home.host == "" {
		home.host, home.repo, err = defaultRepository(ctx, r.gh, home.named)
	}
	t.host = home.host
	t.repo = home.repo
	return t, err
}
