package ready

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"

	"evt/internal/sys/endpoint"
)

// URL checks that a GET is answered with 2xx, after redirects. A path alone is one on the job's own server.
func URL(text string) (Check, error) {
	if strings.HasPrefix(text, "/") && !strings.HasPrefix(text, "//") {
		return pathCheck(text)
	}
	target, err := endpoint.ParseURL(text, "http", "https")
	if err != nil {
		return Check{}, err
	}
	client := endpoint.NewClient(endpoint.TrustLocal)
	// A login page sets a cookie, and redirects until it comes back.
	client.Jar, err = cookiejar.New(nil)
	if err != nil {
		return Check{}, err
	}
	defaultPort := "80"
	if target.Scheme == "https" {
		defaultPort = "443"
	}
	name := endpoint.Name(target)
	return Check{
		Name: name,
		Sign: name + " answers",
		Host: target.Hostname(),
		Port: cmp.Or(target.Port(), defaultPort),
		try:  func(ctx context.Context) result { return get(ctx, client, target) },
	}, nil
}

func get(ctx context.Context, client *http.Client, target *url.URL) result {
	// A single-page app's dev server gives its page only to a client that asks for HTML.
	request := &http.Request{URL: target, Header: http.Header{"Accept": {"text/html, */*"}}}
	response, err := client.Do(request.WithContext(ctx))
	if endpoint.BadCertificate(err) || errors.Is(err, endpoint.ErrRedirectLoop) || errors.Is(err, http.ErrSchemeMismatch) {
		return result{err: refusal{err}}
	}
	if err != nil {
		return result{err: err}
	}
	_ = response.Body.Close()
	answer := result{remark: redirection(target, response.Request.URL), status: response.StatusCode}
	switch response.StatusCode / 100 {
	case 2:
		answer.html = strings.HasPrefix(response.Header.Get("Content-Type"), "text/html")
	case 4:
		answer.err = refusal{errors.New("HTTP " + response.Status + answer.remark)}
	default:
		answer.err = errors.New("HTTP " + response.Status + answer.remark)
	}
	return answer
}

// redirection says where a request ended, if that is another page, such as a login form.
func redirection(asked, reached *url.URL) string {
	switch {
	case reached.Host != asked.Host:
		return " (redirected to " + endpoint.Name(reached) + ")"
	case strings.TrimSuffix(reached.Path, "/") != strings.TrimSuffix(asked.Path, "/"):
		return " (redirected to " + cmp.Or(reached.EscapedPath(), "/") + ")"
	}
	return ""
}
