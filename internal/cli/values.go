package cli

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"evt/internal/watch/follow"
)

// popText takes the next argument as it is, even if it starts with a dash.
func popText(ctx *kong.DecodeContext) (string, error) {
	token := ctx.Scan.Pop()
	text, ok := token.Value.(string)
	if token.IsEOL() || !ok {
		return "", errors.New("a value must follow it")
	}
	return text, nil
}

// decode pops an argument and parses it, saying what was wanted if that fails.
func decode(ctx *kong.DecodeContext, wanted string, parse func(text string) bool) error {
	text, err := popText(ctx)
	if err == nil && !parse(text) {
		err = fmt.Errorf("%q is not %s", text, wanted)
	}
	return err
}

// texts collects a repeated flag, which kong would split at commas.
type texts []string

func (p *texts) Decode(ctx *kong.DecodeContext) error {
	text, err := popText(ctx)
	*p = append(*p, text)
	return err
}

// path is never empty: that is an unset shell variable, not a wish for no file.
type path string

func (p *path) Decode(ctx *kong.DecodeContext) error {
	return decode(ctx, "a path", func(text string) bool {
		*p = path(text)
		return text != "" && !strings.HasPrefix(text, "--")
	})
}

type count int

func (c *count) Decode(ctx *kong.DecodeContext) error {
	return decode(ctx, "a whole number from 0 up", func(text string) bool {
		n, ok := parseNumber(text, 0, math.MaxInt32)
		*c = count(n)
		return ok
	})
}

// need is how many, or follow.NeedAll.
type need int

func (n *need) Decode(ctx *kong.DecodeContext) error {
	return decode(ctx, "all, any or a number from 1 up", func(text string) bool {
		switch text {
		case "all":
			*n = follow.NeedAll
		case "any":
			*n = 1
		default:
			number, ok := parseNumber(text, 1, math.MaxInt32)
			*n = need(number)
			return ok
		}
		return true
	})
}

func parseNumber(text string, least, most int) (int, bool) {
	n, err := strconv.Atoi(text)
	return n, err == nil && least <= n && n <= most
}

type duration time.Duration

func (d *duration) Decode(ctx *kong.DecodeContext) error {
	return decode(ctx, "a length of time; write 90, 500ms, 5m or 1h30m", d.parse)
}

func (d *duration) parse(text string) bool {
	if strings.Trim(text, "0123456789.") == "" {
		text += "s"
	}
	parsed, err := time.ParseDuration(text)
	*d = duration(parsed)
	return err == nil && parsed >= 0
}

type rate struct {
	events int
	period duration
}

func (r *rate) Decode(ctx *kong.DecodeContext) error {
	return decode(ctx, "a rate; write events/time, as in 20/60s, or 0", func(text string) (ok bool) {
		events, period, _ := strings.Cut(text, "/")
		r.events, ok = parseNumber(events, 0, math.MaxInt32)
		return text == "0" || ok && r.period.parse(period) && r.period > 0
	})
}

// appendNumbers takes a list with commas, or with white space as pgrep prints it.
func appendNumbers(list *[]int, text string, least, most int) bool {
	fields := strings.Fields(strings.ReplaceAll(text, ",", " "))
	for _, field := range fields {
		n, ok := parseNumber(field, least, most)
		if !ok {
			return false
		}
		*list = append(*list, n)
	}
	return len(fields) > 0
}

type exitCodes []int

func (c *exitCodes) Decode(ctx *kong.DecodeContext) error {
	return decode(ctx, "a list of exit codes, as in 0 or 1,8", func(text string) bool { return appendNumbers((*[]int)(c), text, 0, 255) })
}

type pids []int

func (p *pids) Decode(ctx *kong.DecodeContext) error {
	return decode(ctx, "a process id", func(text string) bool { return appendNumbers((*[]int)(p), text, 1, math.MaxInt32) })
}
