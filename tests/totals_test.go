package tests

import (
	"strings"
	"testing"
)

func TestDedupeEndsWithEachKindsTotal(t *testing.T) {
	b := newBox(t)
	log := numbered("ERROR timeout %d", 1, 40) + "ERROR once\n" + numbered("ERROR refused %d", 1, 3)
	b.filter(log, "--dedupe").is("ENDED", 0).has("(… 40 in all like: ERROR timeout", "(… 3 in all like: ERROR refused").lacks("more like", "like: ERROR once")

	var kinds strings.Builder
	for _, letter := range "ghijklmnop" {
		kinds.WriteString(numbered("ERROR "+string(letter)+"x %d", 1, 5))
	}
	b.filter(kinds.String(), "--dedupe").has("5 in all like: ERROR nx", "10 in all of 2 other kinds")

	b.write("app.log", log)
	follow := []string{"follow", "app.log", "--from", "start", "--dedupe", "--once", "--state", "s"}
	b.run(follow...).has("40 in all like")
	b.append("app.log", numbered("ERROR timeout %d", 41, 50)+"ERROR new\n")
	b.run(follow...).shows("ERROR new\n").has("50 in all like: ERROR timeout")
	if state := b.read("s"); strings.Contains(state, "timeout") {
		t.Errorf("the state keeps log text: %s", state)
	}
}
