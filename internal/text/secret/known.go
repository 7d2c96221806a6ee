package secret

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
)

// maxValue is the longest line of a variable that is looked for in a log.
const maxValue = 8 << 10

// known has the secrets of this process's environment, which a job, its keeper and its checks
// share, and those that it has learned since. The longest come first.
var known struct {
	sync.Mutex
	values []string
}

var learnEnvironment = sync.OnceFunc(func() { learn(secretValues(os.Environ())...) })

func knownValues() []string {
	learnEnvironment()
	known.Lock()
	defer known.Unlock()
	return known.values
}

func learn(values ...string) {
	known.Lock()
	defer known.Unlock()
	all := slices.Concat(known.values, values)
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) })
	known.values = slices.Compact(all)
}

// LearnCommand makes the NAME=value words of a job's command count as its environment.
func LearnCommand(command []string) { learn(secretValues(command)...) }

// A Span is where a log has one of its job's secrets. A reader without the job's environment
// can learn the value from there, so it need not be stored.
type Span struct {
	Offset int64 `json:"offset"`
	Size   int   `json:"size"`
}

// Learn takes the value from a reader of the log that starts at the span.
func (s Span) Learn(log io.Reader) {
	if s.Size < minValue || s.Size > maxValue {
		return
	}
	value := make([]byte, s.Size)
	if _, err := io.ReadFull(log, value); err == nil {
		learn(string(value))
	}
}

// A Finder finds where a job's output first has each known secret.
type Finder struct {
	unseen []string
	// tail is the end of the output so far, in which a secret may have begun.
	tail []byte
}

// NewFinder looks for the secrets that are known by now.
func NewFinder() *Finder {
	return &Finder{unseen: slices.DeleteFunc(slices.Clone(knownValues()), func(value string) bool { return len(value) > maxValue })}
}

// Find takes the next output, which starts at an offset in the log.
func (f *Finder) Find(output []byte, offset int64) (spans []Span) {
	if len(f.unseen) == 0 {
		return nil
	}
	longest := len(f.unseen[0])
	seam := slices.Concat(f.tail, output[:min(len(output), longest)])
	f.unseen = slices.DeleteFunc(f.unseen, func(value string) bool {
		start := offset - int64(len(f.tail))
		i := bytes.Index(seam, []byte(value))
		if i < 0 {
			start = offset
			i = bytes.Index(output, []byte(value))
		}
		if i >= 0 {
			spans = append(spans, Span{Offset: start + int64(i), Size: len(value)})
		}
		return i >= 0
	})
	f.tail = append(f.tail, output[max(0, len(output)-longest):]...)
	f.tail = f.tail[max(0, len(f.tail)-longest):]
	return spans
}

// secretValues returns the lines of the variables whose names say that they are secret.
func secretValues(environment []string) (values []string) {
	for _, variable := range environment {
		name, value, _ := strings.Cut(variable, "=")
		if !isSecretName(name) {
			continue
		}
		for line := range strings.Lines(value) {
			line = strings.TrimSpace(line)
			namesFile := slices.ContainsFunc([]string{"/", "./", "../", "~/"}, func(start string) bool { return strings.HasPrefix(line, start) })
			if len(line) >= minValue && !namesFile && !isLowerCase(line) {
				values = append(values, line)
			}
		}
	}
	return values
}

func isSecretName(name string) bool {
	words := strings.Split(strings.ToUpper(name), "_")
	switch words[len(words)-1] {
	case "FILE", "PATH", "DIR", "NAME":
		return false
	case "KEY", "PASS", "PW", "AUTH", "PAT":
		return true
	case "PWD":
		return len(words) > 1
	}
	endings := []string{"PASSWORD", "PASSWD", "PASSPHRASE", "SECRET", "TOKEN", "CREDENTIAL", "CREDENTIALS", "APIKEY"}
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(word, ending) })
	})
}
