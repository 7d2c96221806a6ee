package field

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// measure reads a line's number. Of 3/10 that is the first.
func measure(text string) (n float64, ok bool) {
	first, total, isCount := strings.Cut(text, "/")
	if isCount {
		if _, ok := number(total); !ok {
			return 0, false
		}
	}
	return number(first)
}

// number reads 1.2e+03, 1,024, 2,75, 97%, nan and inf.
func number(text string) (n float64, ok bool) {
	if whole, ok := smallInteger(text); ok {
		return float64(whole), true
	}
	text = strings.TrimSuffix(text, "%")
	unsigned := strings.TrimLeft(text, "+-")
	if unsigned == "" || strings.ContainsAny(text, "xX_") {
		return 0, false
	}
	if !isDigit(unsigned[0]) && unsigned[0] != '.' {
		// PyTorch Lightning's bar adds .0 to whatever has no point.
		return notFinite(strings.TrimSuffix(unsigned, ".0"), text[0] == '-')
	}
	n, err := strconv.ParseFloat(withoutCommas(text), 64)
	return n, err == nil
}

// smallInteger is the quick way for most values in a log.
func smallInteger(text string) (n int, ok bool) {
	if text == "" || len(text) > 9 {
		return 0, false
	}
	for i := range len(text) {
		if !isDigit(text[i]) {
			return 0, false
		}
		n = 10*n + int(text[i]-'0')
	}
	return n, true
}

func notFinite(word string, negative bool) (n float64, ok bool) {
	infinite := strings.EqualFold(word, "inf") || strings.EqualFold(word, "infinity") || word == "∞"
	switch {
	case infinite && negative:
		return math.Inf(-1), true
	case infinite:
		return math.Inf(1), true
	}
	return math.NaN(), strings.EqualFold(word, "nan")
}

// withoutCommas drops commas that separate thousands, and makes any other one a decimal point.
func withoutCommas(text string) string {
	before, after, found := strings.Cut(text, ",")
	if !found {
		return text
	}
	whole, _, _ := strings.Cut(text, ".")
	if grouped(whole, ",") {
		return strings.Replace(text, ",", "", strings.Count(whole, ","))
	}
	if grouped(before, ".") {
		before = strings.ReplaceAll(before, ".", "")
	}
	return before + "." + after
}

// grouped reports a whole number in groups of three, such as 12,345,678.
func grouped(text, separator string) bool {
	first, rest, found := strings.Cut(strings.TrimLeft(text, "+-"), separator)
	if _, ok := smallInteger(first); !ok || !found || len(first) > 3 || first[0] == '0' {
		return false
	}
	for group := range strings.SplitSeq(rest, separator) {
		if _, ok := smallInteger(group); !ok || len(group) != 3 {
			return false
		}
	}
	return true
}

// unitStarts has the first byte of each unit of time.
const unitStarts = "numshd\xc2\xce"

// secondsIn returns the length of a unit of time, or 0.
func secondsIn(unit string) float64 {
	switch unit {
	case "ns":
		return 1e-9
	case "us", "µs", "μs":
		return 1e-6
	case "ms", "msec", "millis", "milliseconds":
		return 1e-3
	case "s", "sec", "secs", "second", "seconds":
		return 1
	case "m", "min", "mins", "minute", "minutes":
		return 60
	case "h", "hr", "hrs", "hour", "hours":
		return 60 * 60
	case "d", "day", "days":
		return 24 * 60 * 60
	}
	return 0
}

// nanoseconds reads a time that has a unit: 1.2s, 1.2 seconds or 1m30s.
func nanoseconds(text string) (n float64, ok bool) {
	split := strings.LastIndexAny(text, "0123456789") + 1
	unit := secondsIn(strings.TrimSpace(text[split:]))
	if unit == 0 {
		return 0, false
	}
	if amount, ok := number(text[:split]); ok {
		// Rounding makes 1.1s equal 1100ms.
		return math.Round(amount * unit * 1e9), true
	}
	compound, err := time.ParseDuration(strings.ReplaceAll(text, " ", ""))
	return float64(compound), err == nil
}
