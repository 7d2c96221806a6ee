package cause

import (
	"strings"
	"testing"
)

func TestWhoseTallyCounts(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]bool{
		"cat a.log":                           false,
		"/usr/bin/grep -r failed .":           false,
		"git diff":                            false,
		"git --no-pager -C log log -3":        false,
		"go tool gotestsum --rerun-fails=2":   false,
		"git -C log commit -m diff":           true,
		"gotestsum":                           true,
		"sh -c git␣log|head":                  false,
		"env A=1 echo 1 failed":               false,
		"sh -c gotestsum␣--rerun-fails|tail":  true,
		"sh -c pytest|tail":                   true,
		"pytest --deselect tests/test_cat.py": true,
	} {
		words := strings.Fields(command)
		words[len(words)-1] = strings.ReplaceAll(words[len(words)-1], "␣", " ")
		if got := TallyCounts(words); got != want {
			t.Errorf("%s: got %v", command, got)
		}
	}
}
