// Package ready waits for ports that accept and URLs that answer.
package ready

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	connectTime = 5 * time.Second
	// answerTime lets a dev server build the first page that it is asked for.
	answerTime = 30 * time.Second
)

// A Check is one sign that a server is ready.
type Check struct {
	// Name is safe to print.
	Name string
	// Sign words the check when it holds.
	Sign string
	try  func(ctx context.Context) error
}

// Port checks [HOST:]PORT.
func Port(text string) (Check, error) {
	host, port, err := net.SplitHostPort(text)
	if !strings.Contains(text, ":") {
		port, err = text, nil
	}
	if n, bad := strconv.ParseUint(port, 10, 16); err != nil || bad != nil || n == 0 || strings.ContainsAny(host, "/@ ") {
		return Check{}, errors.New("write a number from 1 to 65535, or HOST:PORT, as in 5432, db:5432 or [::1]:5432; a URL goes after --http")
	}
	name := "port " + strings.TrimPrefix(text, ":")
	return Check{Name: name, Sign: name + " accepts connections", try: func(ctx context.Context) error {
		connection, err := Dial(ctx, "tcp", net.JoinHostPort(cmp.Or(host, "localhost"), port))
		if err == nil {
			_ = connection.Close()
		}
		return err
	}}, nil
}

// Dial connects. For localhost it tries IPv4 and IPv6, whatever the resolver knows.
func Dial(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: connectTime}
	host, port, _ := net.SplitHostPort(address)
	if host != "localhost" && !strings.HasSuffix(host, ".localhost") {
		return dialer.DialContext(ctx, network, address)
	}
	connection, err := dialer.DialContext(ctx, network, net.JoinHostPort("127.0.0.1", port))
	if err != nil {
		if other, otherErr := dialer.DialContext(ctx, network, net.JoinHostPort("::1", port)); otherErr == nil {
			return other, nil
		}
	}
	return connection, err
}

// NewClient returns a client that keeps no connection open: each check must reach the server that is there now.
func NewClient() *http.Client {
	return &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: Dial, DisableKeepAlives: true}}
}

// ParseURL wants one of the schemes. Its name and its error have no password.
func ParseURL(text string, schemes ...string) (parsed *url.URL, name string, err error) {
	example := schemes[0] + "://localhost:3000/path"
	switch parsed, err = url.Parse(text); {
	case err != nil && strings.Contains(text, "@"):
		return nil, "", errors.New("the URL does not parse; percent-encode any punctuation in its password")
	case !strings.Contains(text, "://"), err == nil && !slices.Contains(schemes, parsed.Scheme):
		return nil, "", fmt.Errorf("the URL must start with %s://, as in %s", strings.Join(schemes, ":// or "), example)
	case err != nil:
		return nil, "", fmt.Errorf("%w; write it as in %s", errors.Unwrap(err), example)
	case parsed.Hostname() == "":
		return nil, "", errors.New("the URL has no host; write it as in " + example)
	case parsed.User == nil && strings.Contains(text, "@") && strings.Contains(parsed.Host, ":") && !strings.Contains(parsed.Path, "/@"):
		return nil, "", errors.New("the URL's @ is not before its host; percent-encode it, or any punctuation in the password")
	}
	if n, bad := strconv.ParseUint(parsed.Port(), 10, 16); parsed.Port() != "" && (bad != nil || n == 0) {
		return nil, "", errors.New("the URL's port must be from 1 to 65535")
	}
	// A user name or a query may be a token too.
	shown := url.URL{Scheme: parsed.Scheme, Host: parsed.Host, Path: parsed.Path}
	return parsed, shown.String(), nil
}

// URL checks that a GET is answered with 2xx, after redirects.
func URL(text string) (Check, error) {
	parsed, name, err := ParseURL(text, "http", "https")
	if err != nil {
		return Check{}, err
	}
	client := NewClient()
	return Check{Name: name, Sign: name + " answers", try: func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, answerTime)
		defer cancel()
		request := &http.Request{URL: parsed, Header: http.Header{"Accept": {"*/*"}}}
		response, err := client.Do(request.WithContext(ctx))
		if err != nil {
			return err
		}
		if _ = response.Body.Close(); response.StatusCode/100 != 2 {
			return errors.New("HTTP " + response.Status)
		}
		return nil
	}}, nil
}

// Reason strips an error of the addresses and URLs that its layers repeat.
func Reason(err error) string {
	if urlError, ok := errors.AsType[*url.Error](err); ok {
		err = urlError.Err
	}
	if callError, ok := errors.AsType[*os.SyscallError](err); ok {
		err = callError.Err
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, os.ErrDeadlineExceeded) {
		return "no answer in time"
	}
	return err.Error()
}
