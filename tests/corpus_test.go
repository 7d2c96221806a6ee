//go:build realtools

package tests

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestCorpus(t *testing.T) {
	b := newBox(t)
	corpus := filepath.Join(root, "tests/testdata/corpus")
	var failures, healthy, shown, inTail, shownStamped int
	for entry := range strings.Lines(b.read(filepath.Join(corpus, "index.tsv"))) {
		name, cause, _ := strings.Cut(strings.TrimSuffix(entry, "\n"), "\t")
		log := b.read(filepath.Join(corpus, name))
		if cause == "-" {
			healthy++
			b.filter(log, "--crashes").is("ENDED", 0).shows("")
			if r := b.filter(log, "why"); r.exit != 1 {
				t.Errorf("%s: why found trouble in a run that passed:\n%s", name, r.stdout)
			}
			continue
		}
		failures++
		showsCause := func(log string) int {
			b.write("job.log", log)
			r := b.job("cat job.log; exit 1").wait().is("FAILED", 1)
			if len(r.stdout) > 2800 || !strings.Contains(r.stdout, cause) {
				t.Errorf("%s: want %q within the limits, got:\n%s", name, cause, r.stdout)
				return 0
			}
			return 1
		}
		shown += showsCause(log)
		// As a CI system on Windows would store it.
		shownStamped += showsCause("\ufeff" + strings.ReplaceAll(log, "\n", "\r\n2026-01-02T03:04:05.6789012Z \x1b[0m"))
		if strings.Contains(log[max(0, len(log)-2800):], cause) {
			inTail++
		}
	}
	t.Logf("%d failures: cause shown in %d (%d behind timestamps), in the last 2,800 bytes in %d; %d healthy runs", failures, shown, shownStamped, inTail, healthy)
	if failures < 30 || healthy < 10 || inTail*2 > failures {
		t.Error("the corpus has become too small or too easy")
	}
}
