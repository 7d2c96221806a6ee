package cause

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
)

func TestFoldingKeepsTheOddOneOut(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		format, usual string
		odd           map[int]string
	}{
		{"shard %d exit %s\n", "0", map[int]string{12: "137"}},
		{"shard %d exit=%s\n", "0", map[int]string{3: "137", 4: "137", 20: "1"}},
		{"suite %d: 9 passed, %s failed\n", "0", map[int]string{12: "3"}},
		{"GET /page/%d %s in 3ms\n", "200", map[int]string{12: "500"}},
		{"step %d done with %s\n", "0", nil},
	} {
		for _, lines := range []int{30, 45, 300, 3000} {
			var log strings.Builder
			for i := 1; i <= lines; i++ {
				fmt.Fprintf(&log, c.format, i, cmp.Or(c.odd[i], c.usual))
			}
			got := verdictOf(New(), log.String(), 2800)
			for i, value := range c.odd {
				if want := fmt.Sprintf(c.format, i, value); !strings.Contains(got, want) {
					t.Errorf("of %d lines, want %q in:\n%s", lines, want, got)
				}
			}
			if strings.Count(got, "\n") > 25 {
				t.Errorf("%d lines are not folded:\n%s", lines, got)
			}
		}
	}
}
