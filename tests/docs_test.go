package tests

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Every block marked sh in the docs is run. Those marked bash install or build.
var example = regexp.MustCompile("(?s)```sh\n(.*?)```")

// stage gives the examples a world in which all work succeeds at once.
func (b *box) stage() {
	b.Helper()
	// The real evt, in a hurry: flags given later win.
	b.program("evt", `case "$*" in
poll*) hurry='--every 10ms' ;;
skill) ;;
run* | *--done*) hurry='--window 10ms' ;;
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
		"make":    "echo ok",
		"npm":     "echo ready in 9 ms",
		"python3": `echo "epoch 1"; mkdir -p out; echo {} >out/final.json; exec sleep 1`,
		"ssh":     `case "$*" in *check*) echo ALL_DONE ;; *) echo worker 1 finished ;; esac`,
		"gh":      "echo pass SUCCESS build",
		"sacct":   "echo 'COMPLETED|42|0:0'",
		"kubectl": "echo Complete=True",
		// tail would outlive evt until the next line, and hold the shell.
		"tail": "echo ERROR",
	} {
		b.program(name, script)
	}
	b.write("app.log", "ERROR x\n")
	b.write("inbox.ndjson", `{"to":"agent"}`+"\n")
	b.env = append(b.env, "host=gpu1", "dir=work", "pr=7", "job=42", "namespace=default")
}

func TestExamplesInTheDocsWork(t *testing.T) {
	for _, doc := range []string{"README.md", "docs/recipes.md", "docs/hosts.md", "docs/json.md", "internal/manual/SKILL.md"} {
		for _, shell := range []string{"sh", "bash", "zsh"} {
			t.Run(filepath.Base(doc)+" in "+shell, func(t *testing.T) {
				b := newBox(t)
				b.need(shell)
				b.stage()
				blocks := example.FindAllStringSubmatch(b.project(doc), -1)
				for _, block := range blocks {
					if r := b.launch(b.command(shell, "-c", block[1])).wait(); r.stderr != "" {
						t.Errorf("%s\n%s%s", block[1], r.stdout, r.stderr)
					}
				}
				if len(blocks) == 0 {
					t.Error("no examples")
				}
			})
		}
	}
}

func TestRecipeShowsTheScriptsCommand(t *testing.T) {
	b := newBox(t)
	_, command, _ := strings.Cut(b.project("scripts/watch-pr.sh"), "exec ")
	if command = strings.Replace(command, ` "$@"`, "", 1); command == "" || !strings.Contains(b.project("docs/recipes.md"), command) {
		t.Errorf("docs/recipes.md lacks:\n%s", command)
	}
}
