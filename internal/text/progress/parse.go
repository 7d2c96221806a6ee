package progress

import (
	"bytes"
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
)

// maxLine is the longest line in which a count is looked for.
const maxLine = 1000

// A count is an N% or N/M in a line.
type count struct {
	text     string
	fraction float64
	// total is M, or 0 for a percentage.
	total float64
	// steps is the N/M beside the percentage of tqdm's bar.
	steps string
	// kind is the same for the frames of one bar.
	kind string
	// left is the bar's own estimate, if it has one.
	left time.Duration
	// nested says that the line counts something larger too, as in "Epoch 3: 45%".
	nested bool
	// round is the larger thing that the line names, if any.
	round round
}

// A round is one of the passes that a job makes, such as "epoch 1/30" or "fold 2".
type round struct {
	text string
	// isWhole says that it has a name and a total, and so says enough without the count within it.
	isWhole bool
}

// progress words how far a job has come whose count within the round is inner.
func (r round) progress(inner string) string {
	switch {
	case r.text == "":
		return inner
	case r.isWhole:
		return r.text
	}
	return r.text + ": " + inner
}

type patternSet struct{ bar, ratio, percent, estimate, round, roundBar *regexp.Regexp }

const roundNames = `(epoch|fold|round|trial|pass|stage|shard|part)`

var patterns = sync.OnceValue(func() patternSet {
	return patternSet{
		bar: regexp.MustCompile(`(\d+)%\|[^|]*\| *([^ /]+/([^ ]+))`),
		// What may stand around them keeps out dates, paths, networks and acc=93%.
		ratio:    regexp.MustCompile(`(?:^|[ \t[(])(\d+) ?/ ?(\d+)(?:$|[ \t\]):,]|\.(?: |$)|\.\.)`),
		percent:  regexp.MustCompile(`(?:^|[ \t[(|])(\d+(?:\.\d+)?) ?%(?:$|[^\w])`),
		estimate: regexp.MustCompile(`(?i)(?:\d<|\beta:? +)(\d+(?::\d\d){1,2}|(?:\d+[hms])+)\b`),
		round:    regexp.MustCompile(`(?i)\b` + roundNames + `\b[ :=#[]*(\d+)(?: ?(?:/|of) ?(\d+))?`),
		// This is an outer bar of tqdm, as in "Epochs:  3%|▎   | 1/30".
		roundBar: regexp.MustCompile(`(?i)\b` + roundNames + `s?:? +\d+%\|[^|]*\| *(\d+)/(\d+)`),
	}
})

func parse(text []byte) (count, bool) {
	if len(text) > maxLine || !bytes.ContainsAny(text, "%/") && !bytes.Contains(text, []byte(" of ")) {
		return count{}, false
	}
	s := string(text)
	c, start, found := findCount(s)
	if !found || c.fraction > 1 {
		return count{}, false
	}
	c.round = cmp.Or(findRound(s, start), c.round)
	c.nested = c.nested || patterns().round.MatchString(s[:start])
	if estimate := patterns().estimate.FindStringSubmatch(s[start:]); estimate != nil {
		c.left = parseEstimate(estimate[1])
	}
	return c, true
}

// findRound returns the round that is named before a line's count, which may be that round's own.
func findRound(s string, countStart int) round {
	at := patterns().roundBar.FindStringSubmatchIndex(s)
	if at == nil {
		at = patterns().round.FindStringSubmatchIndex(s)
	}
	if at == nil || at[0] >= countStart {
		return round{}
	}
	r := round{text: strings.ToLower(s[at[2]:at[3]]) + " " + s[at[4]:at[5]], isWhole: at[6] >= 0}
	if r.isWhole {
		r.text += "/" + s[at[6]:at[7]]
	} else if at[4] >= countStart {
		// In "stage 45%" the number is no round's.
		return round{}
	}
	return r
}

// findCount returns a line's count and where it starts. tqdm's bar comes first, and
// N/M before N%, since a percentage beside a count is more often an accuracy.
func findCount(s string) (c count, start int, found bool) {
	if at := patterns().bar.FindStringSubmatchIndex(s); at != nil {
		percent := s[at[2]:at[3]]
		c = count{text: percent + "%", fraction: number(percent) / 100, total: 100}
		c.steps = s[at[4]:at[5]]
		c.kind = letters(s[:at[0]]) + s[at[6]:at[7]]
		if outer := patterns().ratio.FindStringSubmatch(s[:at[0]]); outer != nil {
			c.nested = true
			c.round = round{text: outer[1] + "/" + outer[2]}
		}
		return c, at[0], true
	}
	ratios := patterns().ratio.FindAllStringSubmatchIndex(s, 2)
	for _, at := range ratios {
		done, total := s[at[2]:at[3]], s[at[4]:at[5]]
		// 01/02 is a date.
		if number(total) < 2 || total[0] == '0' {
			continue
		}
		c = ratioOf(done, total)
		c.nested = len(ratios) > 1
		return c, at[2], true
	}
	if at := patterns().round.FindStringSubmatchIndex(s); at != nil && at[6] >= 0 {
		// "3 of 30" is too common a phrase to count without the name of a round.
		return ratioOf(s[at[4]:at[5]], s[at[6]:at[7]]), at[4], number(s[at[6]:at[7]]) > 0
	}
	if at := patterns().percent.FindStringSubmatchIndex(s); at != nil {
		percent := s[at[2]:at[3]]
		return count{text: percent + "%", fraction: number(percent) / 100, kind: "%"}, at[2], true
	}
	return count{}, 0, false
}

func ratioOf(done, total string) count {
	return count{text: done + "/" + total, fraction: number(done) / number(total), total: number(total), kind: "/" + total}
}

func number(digits string) float64 {
	value, _ := strconv.ParseFloat(digits, 64)
	return value
}

func letters(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return r
		}
		return -1
	}, text)
}

// parseEstimate reads 1:02:03, 02:03 or 2m3s.
func parseEstimate(text string) time.Duration {
	if !strings.Contains(text, ":") {
		left, _ := time.ParseDuration(strings.ToLower(text))
		return left
	}
	seconds := 0.0
	for part := range strings.SplitSeq(text, ":") {
		seconds = 60*seconds + number(part)
	}
	return time.Duration(seconds) * time.Second
}
