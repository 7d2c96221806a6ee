package edits

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

type project struct {
	*testing.T
	root string
}

func newProject(t *testing.T) project {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	return project{t, t.TempDir()}
}

func (p project) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p project) write(text string, names ...string) {
	p.Helper()
	for _, name := range names {
		path := filepath.Join(p.root, name)
		p.must(os.MkdirAll(filepath.Dir(path), 0o755))
		p.must(os.WriteFile(path, []byte(text), 0o644))
	}
}

func (p project) gitInit(folder string) {
	p.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		p.Skip("this needs git")
	}
	p.must(exec.Command("git", "init", "-q", filepath.Join(p.root, folder)).Run())
}

// tick returns a time that lies between the changes so far and those to come, by the coarse clock of files.
func tick() time.Time {
	now := time.Now()
	time.Sleep(20 * time.Millisecond)
	return now
}

func (p project) expect(s Search, want string) Census {
	p.Helper()
	found, census, err := s.Find(p.Context())
	p.must(err)
	var paths []string
	for _, edit := range found {
		paths = append(paths, edit.Path)
	}
	slices.Sort(paths)
	if got := strings.Join(paths, " "); got != want {
		p.Errorf("got %q, want %q", got, want)
	}
	return census
}

func TestWhatCountsAsAnEdit(t *testing.T) {
	files := strings.Fields(`src/a.ts :odd.ts .env.example .storybook/main.ts gen/a.ts src/a.gen.ts inner/b.ts inner/secret.ts
		README.md dev.log db.sqlite3-wal src/.a.ts.swp dist/a.js src/__pycache__/a.pyc node_modules/x/a.js records/status.json copy.txt`)
	for name, c := range map[string]struct{ repository, root, want string }{
		"outside git":                  {"", "app", ".env.example :odd.ts gen/a.ts inner/b.ts inner/secret.ts src/a.gen.ts src/a.ts"},
		"in git":                       {"app", "app", ".env.example .storybook/main.ts :odd.ts inner/b.ts src/a.ts"},
		"in a folder of a repository":  {".", "app", ".env.example .storybook/main.ts :odd.ts inner/b.ts src/a.ts"},
		"in a folder that git ignores": {".", "scratch", ".env.example :odd.ts gen/a.ts inner/b.ts inner/secret.ts src/a.gen.ts src/a.ts"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.write("scratch\n", ".gitignore")
			p.write("gen/\n*.gen.ts\n", c.root+"/.gitignore", c.root+"/old.ts")
			p.write("secret.ts\n", c.root+"/inner/.gitignore")
			if c.repository != "" {
				p.gitInit(c.repository)
				p.gitInit(c.root + "/inner")
			}
			p.root = filepath.Join(p.root, c.root)
			since := tick()
			p.write("x", files...)
			p.expect(Search{Root: p.root, Since: since, Skip: []string{p.root + "/records", p.root + "/copy.txt"}}, c.want)
		})
	}
}

func TestNewestComesFirstWhateverItsMtime(t *testing.T) {
	p := newProject(t)
	p.write("x", "a.ts", "b.ts", "c.ts")
	tick()
	p.must(os.Chtimes(p.root+"/b.ts", time.Unix(1, 0), time.Unix(1, 0)))
	found, _, err := Search{Root: p.root}.Find(t.Context())
	if err != nil || found[0].Path != "b.ts" {
		t.Errorf("got %v, %v", found, err)
	}
}

func TestFolderCountsOnlyForAFileThatHasVanished(t *testing.T) {
	p := newProject(t)
	p.write("x", "src/a.ts", "src/b.ts", "lib/deep/c.py")
	s := Search{Root: p.root, Since: tick()}
	s.Before = p.expect(s, "")
	p.write("x", "src/NOTES.md", "src/4913")
	p.must(os.Remove(p.root + "/src/4913"))
	s.Before = p.expect(s, "")

	p.must(os.Remove(p.root + "/src/a.ts"))
	s.Before = p.expect(s, "src/*.ts")
	s.Before = p.expect(s, "src/*.ts")
	tick()
	p.must(os.RemoveAll(p.root + "/lib/deep"))
	p.expect(s, "lib/*.py src/*.ts")
}

func TestGivesUp(t *testing.T) {
	p := newProject(t)
	p.write("x", "a", "b/c", "b/d", "node_modules/e", "node_modules/f")
	if _, _, err := (Search{Root: p.root}).find(t.Context(), 5); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	if _, _, err := (Search{Root: p.root}).find(t.Context(), 4); !errors.Is(err, errTooMany) {
		t.Errorf("past the limit: %v", err)
	}
	if _, _, err := (Search{Root: p.root + "/gone"}).Find(t.Context()); err == nil {
		t.Error("a missing folder has no edits")
	}
}

func TestOutputFoldersAreAtTheTopOfAPackage(t *testing.T) {
	p := newProject(t)
	p.write("{}", "web/package.json")
	since := tick()
	p.write("x", "build/a.js", "web/dist/a.js", "web/src/build/a.ts")
	p.expect(Search{Root: p.root, Since: since}, "web/src/build/a.ts")
}
