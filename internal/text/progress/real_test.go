//go:build realtools

package progress

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"evt/internal/text/line"
)

// replay runs a real tool, and returns the progress after each line or frame of its output, were they a second apart.
func replay(t *testing.T, script string, files map[string]string) (seen []string) {
	t.Parallel()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	var tracker Tracker
	clean := append(line.Clean(output), '\n')
	now := start
	for offset, text := range line.Forward(clean) {
		now = now.Add(time.Second)
		seen = append(seen, tracker.Observe(clean[:offset+len(text)+1], now).Describe(now))
	}
	return seen
}

func expect(t *testing.T, seen []string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains("\n"+strings.Join(seen, "\n"), "\n"+want) {
			t.Errorf("want %q in %q", want, seen)
		}
	}
}

const (
	// withTqdm runs a.py in the Python that has tqdm.
	withTqdm = `"$(dirname "$(command -v tqdm)")/python" a.py`
	slowly   = "import time, tqdm\ndef work(**how):\n    for _ in tqdm.trange(50, mininterval=0, miniters=1, **how): time.sleep(0.04)\n"
)

func TestRealTqdm(t *testing.T) {
	expect(t, replay(t, withTqdm, map[string]string{"a.py": slowly + "work()"}), "10%, ", "50%", "100%")
}

func TestRealEpochsGetNoEstimate(t *testing.T) {
	for name, c := range map[string]struct{ loop, want string }{
		"in the label": {"for e in 1, 2: work(desc=f'Epoch {e}')", "epoch 2: 10%"},
		"above":        {"for e in 1, 2: print(f'Epoch {e}/3', flush=True); work()", "epoch 2/3"},
		"an outer bar": {"for e in tqdm.trange(2, bar_format='{l_bar}{bar}| {n}/{total}'): work(leave=False)", "1/2: 10%"},
	} {
		t.Run(name, func(t *testing.T) {
			seen := replay(t, withTqdm, map[string]string{"a.py": slowly + c.loop})
			expect(t, seen, c.want)
			if strings.Contains(strings.Join(seen, ""), "left") {
				t.Errorf("got %q", seen)
			}
		})
	}
}

func TestRealBarThatRestartsLosesItsEstimate(t *testing.T) {
	seen := replay(t, withTqdm, map[string]string{"a.py": slowly + "work(); work()"})
	if second := strings.Join(seen[len(seen)/2+2:], "\n"); strings.Contains(second, "left") || !strings.Contains(second, "10%") {
		t.Errorf("got %q", seen)
	}
}

func TestRealNinja(t *testing.T) {
	const script = `for i in $(seq 40); do echo "build $i.o: make"; done >>build.ninja; ninja -j1`
	seen := replay(t, script, map[string]string{"build.ninja": "rule make\n  command = touch $out\n"})
	expect(t, seen, "1/40\n", "20/40, 20s left", "40/40")
}

func TestRealPytest(t *testing.T) {
	const tests = "import pytest\n@pytest.mark.parametrize('n', range(50))\ndef test(n): pass\n"
	expect(t, replay(t, "pytest -v", map[string]string{"test_a.py": tests}), "2%\n", "50%, 25s left", "100%")
}
