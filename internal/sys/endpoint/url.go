// Package endpoint reaches servers, for readiness checks and WebSockets alike.
package endpoint

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// ParseURL parses a URL that has one of the schemes. Its errors quote no password.
func ParseURL(text string, schemes ...string) (*url.URL, error) {
	example := schemes[0] + "://localhost:3000/path"
	parsed, err := url.Parse(text)
	switch {
	case err != nil && strings.Contains(text, "@"):
		return nil, errors.New("the URL does not parse; percent-encode any punctuation in its password")
	case !strings.Contains(text, "://"), err == nil && !slices.Contains(schemes, parsed.Scheme):
		return nil, fmt.Errorf("the URL must start with %s://, as in %s", strings.Join(schemes, ":// or "), example)
	case err != nil:
		return nil, fmt.Errorf("%w; write it as in %s", errors.Unwrap(err), example)
	case parsed.Hostname() == "":
		return nil, errors.New("the URL has no host; write it as in " + example)
	case parsed.User == nil && strings.Contains(text, "@") && strings.Contains(parsed.Host, ":") && !strings.Contains(parsed.Path, "/@"):
		// In http://user:12/34@host, the password's slash has ended the host.
		return nil, errors.New("the URL's @ is not before its host; percent-encode it, or any punctuation in the password")
	case parsed.Port() != "" && !ValidPort(parsed.Port()):
		return nil, errors.New("the URL's port must be from 1 to 65535")
	}
	return parsed, nil
}

// ValidPort reports whether text is a number from 1 to 65535.
func ValidPort(text string) bool {
	n, err := strconv.ParseUint(text, 10, 16)
	return err == nil && n > 0
}

// Name returns a URL as it may be printed: without its user and query, which may be tokens.
func Name(u *url.URL) string {
	shown := url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}
	return shown.String()
}
