package cause

import (
	"strings"
	"testing"
)

func TestRunnersCountIsDroppedAfterAnEarlyStop(t *testing.T) {
	t.Parallel()
	log := each("built %s\n", 0, 90) + "  0 passing (3ms)\n  1 failing\n\n  1) sorts:\n     Error: no menu\n      at Context.<anonymous> (a.js:2:9)\n"
	for script, counts := range map[string]bool{
		"mocha a.js":                         true,
		"set -x; make -f b.mk && mocha a.js": true,
		"mocha --no-bail":                    true,
		"npx mocha --bail":                   false,
		"make && mocha -b a.js":              false,
		"npm test -- --bail=1":               false,
		"pytest --maxfail 2":                 false,
		"python3 -m unittest -f":             false,
		"rspec --fail-fast":                  false,
		"phpunit --stop-on-failure":          false,
	} {
		lines := New().Explain([]byte(log), nil).Lines
		DropCountAfterEarlyStop(lines, []string{"sh", "-c", script})
		if got := render(lines); strings.Contains(got, firstHalf) != counts || !strings.Contains(got, secondHalf) {
			t.Errorf("%s: got:\n%s", script, got)
		}
	}
	if got := verdictOf(New(), "> mocha -b\n"+log, 2800); strings.Contains(got, firstHalf) {
		t.Errorf("after npm's echo, got:\n%s", got)
	}
}
