package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

// loginRest is the least pause after a refused login. It is up to twice as long, so that jobs do not all try at once.
const loginRest = 5 * time.Minute

// A dialer opens the sessions of one link, and knows how the earlier ones went.
type dialer struct {
	// answered says that the link has worked, so it does pass its input on.
	answered bool
	// refusal stands until retryAt, or until the link has other credentials than these.
	refusal     *loginError
	retryAt     time.Time
	credentials string
}

// A loginError is a login that the server has refused.
type loginError struct{ error }

func (d *dialer) connect(ctx context.Context, link Link, patience time.Duration) (*session, error) {
	if d.refusal != nil && time.Now().Before(d.retryAt) && link.credentials() == d.credentials {
		return nil, d.refusal
	}
	d.refusal = nil
	s, err := connect(ctx, link, patience)
	if errors.Is(err, errEndedWell) && !d.answered {
		// kubectl exec also exits 0 when it is cut off, but not every time.
		s, err = connect(ctx, link, patience)
	}
	if err != nil {
		return nil, d.diagnose(link, err)
	}
	d.answered = true
	return s, nil
}

// diagnose adds to the error of a connection what the user can do about it.
func (d *dialer) diagnose(link Link, err error) error {
	switch {
	case errors.Is(err, errEndedWell) && !d.answered:
		return &SetupError{"the link ended without reading its standard input, which it must pass on: " +
			"docker exec and kubectl exec need -i, and ssh must not have -n"}
	case loginRefused(err):
		advice := "the login was refused, so log in again"
		if masterIsFull(err) {
			advice = "your shared ssh connection is full: each job takes one of sshd's MaxSessions, which are 10 by default"
		}
		d.refusal = &loginError{fmt.Errorf("%s; %w", advice, err)}
		// The wall clock counts the time that a laptop was asleep.
		d.retryAt = time.Now().Round(0).Add(loginRest + rand.N(loginRest))
		d.credentials = link.credentials()
		return d.refusal
	case errors.Is(err, errSilent) && link.master() != "":
		return fmt.Errorf("%w; your shared ssh connection may be frozen, and ssh -O exit %s ends it", err, cmp.Or(link.host, "HOST"))
	}
	return err
}
