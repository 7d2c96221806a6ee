package fsutil

import (
	"os"
	"path/filepath"
	"testing"
)

func TestRealPathOfAFileThatIsYetToCome(t *testing.T) {
	dir := RealPath(t.TempDir())
	if err := os.Symlink(".", filepath.Join(dir, "link")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	if got, want := RealPath("link/runs/a.log"), filepath.Join(dir, "runs/a.log"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestPathsStayApartWhenTheWorkingDirectoryIsGone(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	if err := os.Remove(dir); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"a.log", "b.log"} {
		if got := RealPath(name); filepath.Base(got) != name {
			t.Errorf("%s became %q", name, got)
		}
	}
}
