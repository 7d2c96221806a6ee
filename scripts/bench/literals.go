package main

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
)

// literals times sets of words on a real log, as multiples of ripgrep's time. The
// outputs are not compared, since evt also ends a line at a lone CR.
func literals(file string) {
	header("Literals", "Lines", "ripgrep", "evt ÷ ripgrep", "portable ÷ ripgrep")
	for _, c := range [][2]string{
		{"seven", "-e '" + seven + "'"},
		{"4,000 random ones", strings.Join(randomWords(4000), " ")},
		{"the log's 4,000 rarest words", "-e " + strings.Join(rarestWords(file, 4000), " -e ")},
	} {
		flags := " " + c[1] + " <" + file
		t := race(5, "exec rg -a"+flags, "exec evt "+exact+flags, "exec evt-portable "+exact+flags)
		ratio := func(i int) string { return fmt.Sprintf("%.2f", t[i].over(t[0])) }
		row(c[0], fmt.Sprint(bytes.Count(t[1].output, []byte{'\n'})), t[0].String(), ratio(1), ratio(2))
	}
}

// rarestWords are harder to search for than random ones: the log is full of their parts.
func rarestWords(file string, count int) []string {
	counts := map[string]int{}
	word := regexp.MustCompile(`^[A-Za-z_]{8,24}$`)
	for field := range bytes.FieldsFuncSeq(must(os.ReadFile(file)), func(r rune) bool { return r < 'A' }) {
		counts[string(field)]++
	}
	var words []string
	for text := range counts {
		if word.MatchString(text) {
			words = append(words, text)
		}
	}
	slices.Sort(words)
	slices.SortStableFunc(words, func(a, b string) int { return counts[a] - counts[b] })
	return words[:min(count, len(words))]
}
