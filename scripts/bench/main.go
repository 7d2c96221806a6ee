// Command bench measures evt beside its peers and prints Markdown tables.
//
//	go run ./scripts/bench NAME
//	go run ./scripts/bench storms LOG
//
// Run it from the project's root, on Linux. It needs ripgrep, jq and GNU grep.
package main

import (
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

var benchmarks = map[string]func(){
	"ci":        ci,
	"edits":     editLoop,
	"fields":    fields,
	"hook":      hook,
	"jobs":      jobs,
	"living":    living,
	"remote":    remoteJobs,
	"resources": resources,
	"slurm":     slurm,
	"speed":     speed,
	"verdicts":  verdicts,
	"watches":   watches,
}

func main() {
	log.SetFlags(0)
	names := strings.Join(slices.Sorted(maps.Keys(benchmarks)), "|")
	if len(os.Args) == 3 {
		own := must(filepath.Abs(os.Args[2]))
		benchmarks = map[string]func(){"storms": func() {
			check(os.Symlink(own, "own.log"))
			storms("own.log")
			literals("own.log")
		}}
	}
	if len(os.Args) < 2 || len(os.Args) > 3 || benchmarks[os.Args[1]] == nil {
		log.Fatalf("usage: go run ./scripts/bench %s, or storms LOG", names)
	}
	root = must(os.Getwd())
	dir := must(os.MkdirTemp("", "evt"))
	defer os.RemoveAll(dir)
	for name, tags := range map[string]string{"evt": "", "evt-portable": "purego"} {
		build := exec.Command("go", "build", "-tags", tags, "-o", filepath.Join(dir, name), ".")
		build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
		check(build.Run())
	}
	check(os.Setenv("PATH", dir+":"+os.Getenv("PATH")))
	check(os.Setenv("TMPDIR", dir))
	check(os.Setenv("EVT_DIR", filepath.Join(dir, "records")))
	check(os.Chdir(dir))
	benchmarks[os.Args[1]]()
}

// root is the project's folder; the benchmarks run in a temporary one.
var root string

// check panics, so that the temporary folder is still removed.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func header(columns ...string) {
	fmt.Println()
	row(columns...)
	fmt.Println(strings.Repeat("|---", len(columns)) + "|")
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }
