package tests

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/coder/websocket"
)

var (
	// Every block marked sh in the docs is run. Those marked bash install or build.
	example = regexp.MustCompile("(?s)```sh\n(.*?)```")
	// The skill has its commands in a table.
	skillRow = regexp.MustCompile("(?m)^\\| [a-z][^|]* \\| `((?:git push && )?evt .*)` \\|$")
)

// stage gives the examples a world in which all work succeeds at once, and returns what moves their addresses to loopback.
func (b *box) stage() *strings.Replacer {
	b.Helper()
	// The real evt, in a hurry: flags given later win.
	b.program("evt", `case "$*" in
poll*--changes*) hurry='-t 0.3' endless=1 ;;
poll*) hurry='--every 10ms' ;;
skill | jobs | ci* | check* | logs* | stop* | why* | run* | wait* | *--done*) ;;
*) hurry='-t 0.3' endless=1 ;;
esac
for arg; do
  shift
  if [ "$arg" = -- ]; then set -- "$@" $hurry; hurry=; fi
  set -- "$@" "$arg"
done
`+evt+` "$@" $hurry; code=$?
# Only a watch that awaits no verdict may expire.
[ $code = 0 ] || [ "$endless$code" = 1124 ] || echo "exit $code" >&2
exit $code`)
	for name, script := range map[string]string{
		"tsc":        "echo Found 0 errors. Watching for file changes.; exec sleep 600",
		"make":       "echo ok",
		"npm":        "echo ready in 9 ms; echo >serving; exec sleep 600",
		"python3":    "echo epoch 1 loss=0.5",
		"ssh":        `case "$*" in *' sh') exec sh ;; *check) echo ALL_DONE ;; *) echo state=ok ;; esac`,
		"kubectl":    "echo pod/web",
		"pg_isready": "",
		"sbatch":     "echo 4711",
		"squeue":     "echo '4711|COMPLETED|0|1|2|node1|0|None'",
		"scontrol":   `printf 'JobId=4711\n   StdOut=%s/app.log\n' "$TMPDIR"`,
		"shard":      "",
		// tail would outlive evt until the next line, and hold the shell.
		"tail": "echo ERROR",
	} {
		b.program(name, script)
	}
	b.rename("bin/shard", "shard")
	b.write("app.log", "ERROR x\nfinished\n")
	b.write("work/train.py", "")
	b.write("out/final.json", "{}")
	b.write("inbox.ndjson", `{"to":"agent"}`+"\n")
	b.greenCommit()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/feed" {
			if connection, err := websocket.Accept(w, r, nil); err == nil {
				_ = connection.Close(websocket.StatusNormalClosure, "")
			}
		} else if b.read("serving") == "" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	b.Cleanup(server.Close)
	address := server.Listener.Addr().String()
	return strings.NewReplacer("localhost:3000", address, "5432", address, "wss://example.com", "ws://"+address, "4242", b.worker().pid(), "`, `", "; ")
}

func TestExamplesInTheDocsWork(t *testing.T) { tryExamples(t, "sh") }

func tryExamples(t *testing.T, shells ...string) {
	t.Parallel()
	pages, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	if len(pages) == 0 {
		t.Fatal("no docs")
	}
	for _, doc := range append(pages, filepath.Join(root, "README.md"), filepath.Join(root, "internal/cli/manual/SKILL.md")) {
		for _, shell := range shells {
			t.Run(filepath.Base(doc)+" in "+shell, func(t *testing.T) {
				b := newBox(t)
				local := b.stage()
				text := b.read(doc)
				b.run("run", "-d", "--name", "shard2", "true").is("STARTED", 0)
				blocks := append(example.FindAllStringSubmatch(text, -1), skillRow.FindAllStringSubmatch(text, -1)...)
				for _, block := range blocks {
					script := local.Replace(block[1])
					// Each example has the server's name and the state file to itself.
					if b.bash("rm -f *.evt"); strings.Contains(script, "--name web") {
						b.run("stop", "web")
					}
					if r := b.launch(b.command(shell, "-c", script)).wait(); r.stderr != "" {
						t.Errorf("%s\n%s%s", script, r.stdout, r.stderr)
					}
				}
			})
		}
	}
}

func TestTheSkillIsShortAndAllItsCommandsAreRun(t *testing.T) {
	skill := newBox(t).run("skill").stdout
	if len(skill) >= 5000 {
		t.Errorf("it has %d bytes", len(skill))
	}
	_, table, _ := strings.Cut(skill, "| Need | Command |\n|---|---|\n")
	table, _, _ = strings.Cut(table, "\n\n")
	for row := range strings.SplitSeq(table, "\n") {
		if !skillRow.MatchString(row) {
			t.Errorf("TestExamplesInTheDocsWork does not run %q", row)
		}
	}
}

func TestPluginHasTheSkill(t *testing.T) {
	if b := newBox(t); b.run("skill").stdout != b.project("scripts/claude-plugin/skills/evt/SKILL.md") {
		t.Error("it is out of date: go run . skill >scripts/claude-plugin/skills/evt/SKILL.md")
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	b := newBox(t)
	link := regexp.MustCompile(`\]\(([\w./]*)(?:#([\w-]+))?\)`)
	heading := regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation := regexp.MustCompile(`[^\w -]`)
	pages, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	for _, page := range append(pages, filepath.Join(root, "README.md"), filepath.Join(root, "CHANGELOG.md")) {
		for _, found := range link.FindAllStringSubmatch(b.read(page), -1) {
			target := b.read(filepath.Join(filepath.Dir(page), cmp.Or(found[1], filepath.Base(page))))
			anchors := []string{""}
			for _, h := range heading.FindAllStringSubmatch(target, -1) {
				anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-"))
			}
			if target == "" || !slices.Contains(anchors, found[2]) {
				t.Errorf("%s: %s leads nowhere", filepath.Base(page), found[0])
			}
		}
	}
}
