package follow

import (
	"slices"
	"strings"
	"testing"
)

func TestGlobEntersSymlinksAsBashDoes(t *testing.T) {
	t.Chdir(t.TempDir())
	shell(t, `mkdir -p runs/1/deep; touch runs/1/a.log runs/1/deep/a.log runs/1/.b.log; ln -s 1 runs/latest; ln -s .. runs/1/deep/loop`)
	for pattern, want := range map[string]string{
		"runs/*/*.log":     "runs/1/a.log runs/latest/a.log",
		"runs/**/a.log":    "runs/1/a.log runs/1/deep/a.log",
		"runs/l*/**/a.lo?": "runs/latest/a.log runs/latest/deep/a.log",
	} {
		got := glob(pattern)
		slices.Sort(got)
		if got := strings.Join(got, " "); got != want {
			t.Errorf("%s matches %s", pattern, got)
		}
	}
}
