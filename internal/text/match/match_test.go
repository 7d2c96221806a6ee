package match

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// checkAgainstRegexp holds every path through the matcher against the oracle.
func checkAgainstRegexp(t *testing.T, texts []string, word bool, block []byte) {
	t.Helper()
	patterns := MustParse(texts...)
	var oracles []*regexp.Regexp
	for i, text := range texts {
		if patterns[i].word = word; word {
			text = `(?:^|[^\pL\pN_])(?:` + text + `)(?:$|[^\pL\pN_])`
		}
		oracles = append(oracles, regexp.MustCompile(text))
	}
	var want []Span
	single := New(patterns...)
	start := 0
	for text := range bytes.Lines(block) {
		text = text[:len(text)-1]
		matches := slices.ContainsFunc(oracles, func(re *regexp.Regexp) bool { return re.Match(text) })
		if matches {
			want = append(want, Span{start, start + len(text)})
		}
		if single.Match(text) != matches {
			t.Fatalf("%q on %q: want %v", oracles, text, matches)
		}
		start += len(text) + 1
	}
	for name, adjust := range map[string]func(*Matcher){
		"default":      func(*Matcher) {},
		"no prefilter": func(m *Matcher) { m.planned = true },
		"tiny cache":   func(m *Matcher) { m.planned, m.cacheBytes = true, 1500 },
	} {
		m := New(patterns...)
		adjust(m)
		for range 2 {
			if got := m.Lines(block); !slices.Equal(got, want) {
				t.Fatalf("%s: %q on %q:\n got %v\nwant %v", name, oracles, block, got, want)
			}
		}
	}
}

func pick(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

func randomPattern(random *rand.Rand, depth int) string {
	if depth == 0 {
		return pick(random, "a", "b", "k", "S", "ERROR", "error", "Task", "é", "σ", "ß", "世界", " ", "1", "=", ".", `\d`, `\w`, `\W`, `\s`,
			"[ab]", "[^a]", "[Kk]", `\pL`, `\b`, `\B`, "^", "$", `\A`, `\z`, `\x{FFFD}`, `\n`, `[\n-\r]`, `[\t-\n]`, "(?s:.)", "")
	}
	sub := func() string { return randomPattern(random, random.IntN(depth)) }
	switch random.IntN(6) {
	case 0:
		return "(" + sub() + "|" + sub() + "|" + sub() + ")"
	case 1:
		return "(?:" + sub() + ")" + pick(random, "*", "+", "?", "{2}", "{1,3}", "+?")
	case 2:
		return "(?i:" + sub() + ")"
	}
	return sub() + sub() + sub()
}

func randomBlock(random *rand.Rand) (block []byte) {
	for range random.IntN(200) {
		block = append(block, pick(random, "a", "b", "ab", "k", "K", "\u212a", "s", "S", "ſ", "ERROR", "Error", "Task", "taſ\u212a", "é", "É", "Σ", "ς", "ẞ",
			"世界", " ", "\t", "1", "=", "\xff", "\xe4\xb8", "\ufffd", "\n", "\n", "\n", "........................................")...)
	}
	return append(block, '\n')
}

func TestAgreesWithRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 2500 {
		texts := make([]string, 1+random.IntN(2)*random.IntN(4))
		for i := range texts {
			texts[i] = pick(random, "", "", "", "(?i)") + randomPattern(random, 1+random.IntN(3))
		}
		checkAgainstRegexp(t, texts, random.IntN(20) == 0, randomBlock(random))
	}
}

func TestLiteralAtEveryOffsetOfABlock(t *testing.T) {
	for _, pattern := range []string{"FATAL", "x", "FATAL|x", "(?i)fatal|panic"} {
		for before := range 140 {
			for _, after := range []int{0, 1, 3, 30, 70} {
				block := strings.Repeat(".", before) + "FATALx" + strings.Repeat(".", after) + "\n"
				checkAgainstRegexp(t, []string{pattern}, false, []byte(block))
			}
		}
	}
}

func TestManyLiteralsAndFalseAlarms(t *testing.T) {
	for _, count := range []int{9, 60, 300} {
		var words []string
		var block []byte
		for i := range count {
			words = append(words, fmt.Sprintf("job%dX", i*7))
			block = fmt.Appendf(block, "%s job%dX\n", strings.Repeat("job7 b14X ", 20), i*3)
		}
		checkAgainstRegexp(t, words, false, block)
	}
}

func TestLargeSetsOfWords(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	word := func(length int) (text string) {
		for range length {
			text += pick(random, "a", "b", "c", "k", "S", "é", "-")
		}
		return text
	}
	for round := range 60 {
		words, shortest := make([]string, 1+random.IntN(200)), 1+round%10
		var block []byte
		for i := range words {
			words[i] = word(shortest + random.IntN(4))
			block = fmt.Appendf(block, "%s%s%s", word(random.IntN(20)), pick(random, words[i], strings.ToUpper(words[i]), "", " "), pick(random, "\n", " "))
			words[i] = []string{"", "(?i)", ""}[round%3] + words[i] + []string{"", "", "", `\b`}[round%4]
		}
		checkAgainstRegexp(t, words, round%7 == 0, append(block, '\n'))
	}
}

func TestMatchesWhateverFollows(t *testing.T) {
	for text, want := range map[string]bool{"epoch": true, "10": true, `epoch\b`: true, "10$": false, `10\b`: false, "10($|[^0-9])": false, "11": false} {
		if New(MustParse(text)...).MatchesWhateverFollows([]byte("epoch 10")) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}

func TestMatchesEveryLine(t *testing.T) {
	for text, want := range map[string]bool{
		"DONE|": true, "x*": true, "^": true, "$": true, "^.*$": true, "(ok)?": true,
		".": false, "^$": false, "^[^x]*$": false, "ok": false, `^\s*$|ok`: false,
	} {
		if p, err := Parse(text, Options{}); err != nil || p.MatchesEveryLine() != want {
			t.Errorf("%q: want %v; error %v", text, want, err)
		}
	}
}

func TestExplodingPatternStaysInItsCache(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var block []byte
	for range 2000 {
		for range 60 {
			block = append(block, "ab"[random.IntN(2)])
		}
		block = append(block, '\n')
	}
	checkAgainstRegexp(t, []string{`a[ab]{24}$`}, false, block)
	m := New(MustParse(`a[ab]{24}$`)...)
	m.Lines(block)
	if m.resting <= 0 || m.lazyDFA.size > dfaCacheBytes {
		t.Errorf("resting %d with %d bytes of states", m.resting, m.lazyDFA.size)
	}
}

func TestGrepOptions(t *testing.T) {
	for _, c := range []struct {
		pattern string
		options Options
		line    string
		want    bool
	}{
		{"a.c", Options{Fixed: true}, "abc", false},
		{"[x]", Options{Fixed: true, IgnoreCase: true}, "a[X]", true},
		{"err", Options{Word: true}, "stderr", false},
		{"err", Options{Word: true}, "stderr err.", true},
		{"caf", Options{Word: true}, "café", false},
		{"--x", Options{Word: true}, "use --x now", true},
		{"a|b", Options{Word: true}, "ax", false},
	} {
		p, err := Parse(c.pattern, c.options)
		if err != nil || New(p).Match([]byte(c.line)) != c.want {
			t.Errorf("%+v: error %v", c, err)
		}
	}
}

func TestLocateInAVeryLongLine(t *testing.T) {
	line := []byte(strings.Repeat("x", 1<<20) + "ERROR 42" + strings.Repeat("y", 1<<20))
	if from, to := New(MustParse(`FATAL|ERROR \d+`)...).Locate(line); string(line[from:to]) != "ERROR 42" {
		t.Errorf("got %d to %d", from, to)
	}
}

func TestLocateFindsAllOfAMatchOfBoundedLength(t *testing.T) {
	for pattern, want := range map[string]string{"(?i)warn|erreur très gravé?": "Erreur très gravé", `t.ès [a-z]r`: "très gr"} {
		line := []byte(strings.Repeat("世", 999) + "Erreur très gravé" + strings.Repeat("界", 999))
		if from, to := New(MustParse(pattern)...).Locate(line); string(line[from:to]) != want {
			t.Errorf("%q: got %q", pattern, line[from:to])
		}
	}
}

func FuzzMatcher(f *testing.F) {
	f.Add("ERROR|Traceback", "a\nERROR b\n", false, false)
	f.Add(`\bk+s$`, "\u212aſ\nks\xff", true, false)
	f.Add(`[A-Z]{3}\d`, "x ABC1 é", false, true)
	f.Fuzz(func(t *testing.T, pattern, text string, ignoreCase, word bool) {
		_, _ = Parse(pattern, Options{IgnoreCase: ignoreCase, Word: word})
		if ignoreCase {
			pattern = "(?i)" + pattern
		}
		// A flag m would bring the operators that stand for the edges of a word here.
		if _, err := regexp.Compile(pattern); err != nil || len(pattern) > 200 || strings.ContainsAny(pattern, "mQ") {
			t.Skip()
		}
		checkAgainstRegexp(t, []string{pattern}, word, []byte(text+"\n"+strings.Repeat("-", 70)+text+"\n"))
	})
}
