package match

import (
	"bytes"
	"errors"
	"flag"
	"math/rand/v2"
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

var grepRounds = flag.Int("grep", 300, "how many patterns are compared with grep")

// grepPattern makes patterns in grep -E's language. It leaves out the
// differences that docs/filter.md lists.
func grepPattern(random *rand.Rand, depth int) string {
	if depth == 0 {
		return pick(random, "a", "b", "A", "ab", "ERROR", "é", "É", "世", " ", "1", "_", "-", ":", "]", "}", ",", "<", ".", `\.`, `\(`, `\{`, `\\`, `\|`, `\/`, `\-`,
			`\w`, `\W`, `\s`, `\S`, `\b`, `\B`, `\<`, `\>`, "\\`", `\'`, "^", "$", "[ab]", "[^a]", "[a-c]", "[]a]", "[^]a]", "[a-]", "[é1]", "[[]", "[.]", "[$^]",
			"[[:alpha:]]", "[[:digit:]]", "[^[:alnum:]]", "[[:upper:]]", "[[:lower:]_]", "[[:space:]]", "[[:blank:]]", "[[:punct:]]", "[[:print:]]", "[[:graph:]]",
			"[[:xdigit:]]", "[:digit:]", "[[=a=]]", "[[.a.]]", "a{", "a{x}", "a{1", ")", "()", `(a)\1`, "")
	}
	sub := func() string { return grepPattern(random, random.IntN(depth)) }
	switch random.IntN(6) {
	case 0:
		return "(" + sub() + "|" + sub() + ")"
	case 1:
		repeated := sub()
		// grep itself errs on an anchor in a repeated group: (^a)+ misses "aa".
		if strings.ContainsAny(repeated, "^$<>bB") {
			return repeated
		}
		return "(" + repeated + ")" + pick(random, "*", "+", "?", "{2}", "{,2}", "{1,}", "{01,02}", "{,}")
	case 2:
		return grepPattern(random, 0) + pick(random, "*", "+", "{2}", "{,1}", "**", "{1}{2}")
	}
	return sub() + sub()
}

func TestSelectsWhatGrepSelectsOrRefuses(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the peer is GNU grep")
	}
	random := rand.New(rand.NewPCG(11, 12))
	var block []byte
	for range 300 {
		for range 1 + random.IntN(6) {
			block = append(block, pick(random, "a", "b", "ab", "A", "ERROR", "error", "é", "É", "世", " ", "\t", "\u3000", "1", "_", "-", ".", ":", "]", "{", "}", ",",
				"<", ">", "(", ")", `\`, "'", "|", "«", "→", "a{,2}", "a{x}", "a{1", "*", "^", "$")...)
		}
		block = append(block, '\n')
	}
	compared, refused := 0, 0
	for range *grepRounds {
		text := grepPattern(random, 1+random.IntN(3))
		options := Options{IgnoreCase: random.IntN(5) == 0, Word: random.IntN(8) == 0}
		grep := exec.Command("grep", "-E"+map[bool]string{true: "i"}[options.IgnoreCase]+map[bool]string{true: "w"}[options.Word], "-e", text)
		grep.Env, grep.Stdin = []string{"LC_ALL=C.UTF-8"}, bytes.NewReader(block)
		want, err := grep.Output()
		if exit, exited := errors.AsType[*exec.ExitError](err); exited && exit.ExitCode() != 1 {
			continue
		} else if err != nil && !exited {
			t.Fatal(err)
		}
		p, err := Parse(text, options)
		if err != nil {
			refused++
			continue
		}
		compared++
		var got []byte
		for _, span := range New(p).Lines(block) {
			got = append(got, block[span.Start:span.End+1]...)
		}
		for line := range strings.Lines(string(block)) {
			if has := func(lines []byte) bool { return strings.Contains("\n"+string(lines), "\n"+line) }; has(got) != has(want) {
				t.Errorf("%q with %+v on %q: grep says %v", text, options, line, has(want))
				break
			}
		}
	}
	if t.Logf("%d patterns compared, %d refused", compared, refused); refused > compared/2 {
		t.Error("too many are refused")
	}
}
