package ci

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"evt/emit"
)

// An error that has none of the types in this file is an outage, and is tried again.

// A finalError ends the watch, since asking again would not help.
type finalError struct {
	word   emit.Word
	reason string
	fix    string
}

func (e finalError) Error() string { return e.reason + "; " + e.fix }

// A refusal is an answer of 4xx to one request. Its caller may be able to go on without.
type refusal struct {
	status  int
	message string
}

func (e refusal) Error() string { return fmt.Sprintf("%s (HTTP %d)", e.message, e.status) }

// A rateLimit says how long to wait, or 0 if GitHub did not.
type rateLimit struct{ wait time.Duration }

func (rateLimit) Error() string { return "GitHub's rate limit is reached" }

const (
	loginFix = "log in with: gh auth login"
	urlFix   = "run it in a clone from GitHub, or give a URL"
	// needsLogin is gh's exit code for that.
	needsLogin = 4
)

func isRefused(err error, statuses ...int) bool {
	r, ok := errors.AsType[refusal](err)
	return ok && slices.Contains(statuses, r.status)
}

// isHidden reports something that this login cannot read. GitHub often says 404 for that.
func isHidden(err error) bool { return isRefused(err, http.StatusForbidden, http.StatusNotFound) }

// isAbsent reports a commit or a branch that is not there. 409 is for an empty repository.
func isAbsent(err error) bool {
	return isRefused(err, http.StatusUnprocessableEntity, http.StatusNotFound, http.StatusConflict)
}

// errorOfAnswer sorts an answer that is no success.
func errorOfAnswer(a answer) error {
	var body struct{ Message string }
	// A proxy's error page is no JSON, and then the status has to do.
	_ = json.NewDecoder(io.LimitReader(a.body, 1<<20)).Decode(&body)
	refused := refusal{a.status, cmp.Or(body.Message, http.StatusText(a.status))}
	forbidden := a.status == http.StatusForbidden
	switch {
	case a.status == http.StatusTooManyRequests, forbidden && strings.Contains(body.Message, "rate limit"):
		return rateLimit{wait: waitOf(a)}
	case a.status == http.StatusUnauthorized:
		return finalError{emit.Unknown, "GitHub refused gh's login: " + refused.Error(), loginFix}
	case forbidden && strings.Contains(body.Message, "SAML"):
		_, link, _ := strings.Cut(a.header.Get("X-GitHub-SSO"), "url=")
		return finalError{emit.Unknown, refused.Error(), "authorize gh's token for the organization: " + cmp.Or(link, "gh auth refresh")}
	case a.status >= 400 && a.status < 500 && a.status != http.StatusRequestTimeout:
		return refused
	}
	return errors.New(refused.Error())
}

func waitOf(a answer) time.Duration {
	if seconds, err := strconv.Atoi(a.header.Get("Retry-After")); err == nil {
		return time.Duration(seconds) * time.Second
	}
	reset, err := strconv.ParseInt(a.header.Get("X-Ratelimit-Reset"), 10, 64)
	if err != nil || a.header.Get("X-Ratelimit-Remaining") != "0" || a.date().IsZero() {
		return 0
	}
	// Both times are rounded down to a second.
	return time.Unix(reset+1, 0).Sub(a.date())
}

// errorOfExit sorts a failure of gh that came with no answer to read, by gh's words.
func errorOfExit(err error) error {
	exit, ok := errors.AsType[exitError](err)
	if !ok {
		return err
	}
	says := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(exit.stderr, part) })
	}
	switch {
	case exit.code == needsLogin:
		return finalError{emit.Unknown, "gh is not logged in", loginFix}
	case says("none of the git remotes"):
		return finalError{emit.Usage, "no git remote is on a GitHub host that gh knows", "give a URL, or " + loginFix}
	case says("not a git repository", "no git remotes found"):
		return finalError{emit.Usage, exit.Error(), urlFix}
	case says("rate limit", "HTTP 429"):
		return rateLimit{}
	case says("HTTP 401"):
		return finalError{emit.Unknown, "GitHub refused gh's login: " + exit.Error(), loginFix}
	case says("HTTP 403", "HTTP 404", "SAML", "Could not resolve to a Repository", "expected the \"[HOST/]OWNER/REPO\" format"):
		return finalError{emit.Unknown, exit.Error(), accessFix}
	}
	return err
}

const accessFix = "check the name, and who is logged in: gh auth status"

// isOutage reports an error that may pass by itself within seconds.
func isOutage(err error) bool {
	return !errors.As(err, new(finalError)) && !errors.As(err, new(refusal)) && !errors.As(err, new(rateLimit))
}
