package ci

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/textproto"
	"net/url"
	"slices"
	"strings"
	"time"

	"evt/internal/text/spell"
)

// A client reads GitHub's REST API through gh.
type client struct {
	gh   runner
	host string
	// pages has the last answer for each path. To hear that it still holds costs none of the rate limit.
	pages map[string]page
	// annotationsOf has those that have been read, by their check.
	annotationsOf map[int64][]annotation
	// date is GitHub's clock at the last answer.
	date time.Time
}

func newClient(gh runner, host string) *client {
	return &client{gh: gh, host: host, pages: map[string]page{}, annotationsOf: map[int64][]annotation{}}
}

type page struct {
	etag    string
	body    []byte
	hasNext bool
}

// An answer is what gh api -i prints.
type answer struct {
	status int
	header http.Header
	body   io.Reader
}

func (a answer) date() time.Time {
	date, _ := http.ParseTime(a.header.Get("Date"))
	return date
}

// readAnswer does without http.ReadResponse, since gh has decoded the body and its length may not be the header's.
func readAnswer(output io.Reader) (answer, error) {
	body := bufio.NewReader(output)
	head := textproto.NewReader(body)
	first, _ := head.ReadLine()
	a := answer{body: body}
	var version string
	if _, err := fmt.Sscanf(first, "HTTP/%s %d", &version, &a.status); err != nil {
		return a, errors.New("gh api printed no status line")
	}
	header, err := head.ReadMIMEHeader()
	a.header = http.Header(header)
	return a, err
}

// call makes one request, and passes an answer of 200 or 304 to take.
func (c *client) call(ctx context.Context, path string, flags []string, take func(answer) error) error {
	args := append([]string{"api", "-i", "--hostname", c.host}, flags...)
	var a answer
	var readErr error
	exitErr := c.gh(ctx, append(args, path), func(output io.Reader) {
		a, readErr = readAnswer(output)
		switch {
		case readErr != nil:
		case a.status == http.StatusOK, a.status == http.StatusNotModified:
			c.date = a.date()
			readErr = take(a)
		default:
			readErr = errorOfAnswer(a)
		}
	})
	// gh exits 1 for any other status, a 304 too. After a 200 that means a body which was cut short.
	if exitErr != nil && (a.status == 0 || a.status == http.StatusOK) {
		return errorOfExit(exitErr)
	}
	return readErr
}

func (c *client) page(ctx context.Context, path string) (page, error) {
	p := c.pages[path]
	var flags []string
	if p.etag != "" {
		flags = []string{"-H", "If-None-Match: " + p.etag}
	}
	err := c.call(ctx, path, flags, func(a answer) (err error) {
		if a.status == http.StatusOK {
			p = page{etag: a.header.Get("ETag"), hasNext: strings.Contains(a.header.Get("Link"), `rel="next"`)}
			p.body, err = io.ReadAll(a.body)
		}
		return err
	})
	return p, err
}

// getPage decodes one page, and keeps it for the next round.
func getPage[T any](ctx context.Context, c *client, path string) (value T, hasNext bool, err error) {
	p, err := c.page(ctx, path)
	if err != nil {
		return value, false, err
	}
	if err := json.Unmarshal(p.body, &value); err != nil {
		return value, false, fmt.Errorf("the answer is not the JSON of GitHub's API: %w", err)
	}
	c.pages[path] = p
	return value, p.hasNext, nil
}

func get[T any](ctx context.Context, c *client, path string) (T, error) {
	value, _, err := getPage[T](ctx, c, path)
	return value, err
}

// getAll joins the items of all pages. It counts them itself, so that gh is never sent to an address from an answer.
func getAll[Page, Item any](ctx context.Context, c *client, path string, itemsOf func(Page) []Item) (all []Item, err error) {
	separator := "?"
	if strings.Contains(path, "?") {
		separator = "&"
	}
	for number := 1; ; number++ {
		p, hasNext, err := getPage[Page](ctx, c, fmt.Sprintf("%s%sper_page=100&page=%d", path, separator, number))
		if err != nil {
			return nil, err
		}
		all = append(all, itemsOf(p)...)
		if !hasNext {
			return all, nil
		}
	}
}

// getList is getAll for pages that are bare arrays.
func getList[Item any](ctx context.Context, c *client, path string) ([]Item, error) {
	return getAll(ctx, c, path, func(items []Item) []Item { return items })
}

// stream passes on a body that may be huge, and have colour codes. It returns a command line that prints it too.
func (c *client) stream(ctx context.Context, path string, read func(io.Reader) error) (command string, err error) {
	take := func(a answer) error { return read(a.body) }
	// From 2.97 gh needs this flag, and before that it does not know it.
	flags := []string{"--allow-escape-sequences"}
	err = c.call(ctx, path, flags, take)
	if exit, ok := errors.AsType[exitError](err); ok && strings.Contains(exit.stderr, "unknown flag") {
		flags = nil
		err = c.call(ctx, path, flags, take)
	}
	if c.host != "github.com" {
		flags = append(flags, "--hostname", spell.ShellWord(c.host))
	}
	return strings.Join(slices.Concat([]string{"gh api", spell.ShellWord(path)}, flags), " "), err
}

// defaultRepository asks gh which repository the current folder stands for, or the one that is named.
func defaultRepository(ctx context.Context, gh runner, named string) (host, repo string, err error) {
	args := []string{"repo", "view", "--json", "url"}
	if named != "" {
		args = append(args, "--", named)
	}
	var view struct{ URL string }
	var readErr error
	err = gh(ctx, args, func(output io.Reader) { readErr = json.NewDecoder(output).Decode(&view) })
	if err = cmp.Or(errorOfExit(err), readErr); err != nil {
		return "", "", err
	}
	address, err := url.Parse(view.URL)
	if err != nil {
		return "", "", err
	}
	return address.Host, strings.Trim(address.Path, "/"), nil
}

// escapeRef keeps the slashes of a name such as fix/#12.
func escapeRef(name string) string { return strings.ReplaceAll(url.PathEscape(name), "%2F", "/") }
