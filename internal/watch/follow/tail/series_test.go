package tail

import (
	"strings"
	"testing"
)

func TestSeriesOfNames(t *testing.T) {
	for name, want := range map[string]string{
		"app.log.1":            "app.log.N",
		"app.log.12.gz":        "app.log.N",
		"app.3.log":            "app.N.log",
		"app.log-20260131.gz":  "app.log-########",
		"app-2026-01-31.log":   "app-####-##-##.log",
		"app.log.2026-01-31T9": "app.log.####-##-##T#",
		"app.log":              "",
		"app.log.bak":          "",
		"app.log1":             "",
		"app2.log":             "",
		"app-1.err":            "",
	} {
		if got := seriesOf(name, "app.log"); got != want {
			t.Errorf("%s is of %q, want %q", name, got, want)
		}
	}
}

func TestOrderWithinASeries(t *testing.T) {
	for _, order := range []string{"a.log.10.gz a.log.9.gz a.log.1", "a.2.log.gz a.1.log", "a.log-20251231.gz a.log-20260101", "a-9.log a-10.log"} {
		var siblings []*sibling
		for _, name := range strings.Fields(order) {
			siblings = append(siblings, &sibling{file: &file{path: name}, series: seriesOf(name, "a.log")})
		}
		for i := 1; i < len(siblings); i++ {
			if !siblings[i].follows(siblings[i-1]) || siblings[i-1].follows(siblings[i]) {
				t.Errorf("%s is not in order at %d", order, i)
			}
		}
	}
}
