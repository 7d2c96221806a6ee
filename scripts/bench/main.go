// Command bench measures evt beside its peers and prints Markdown tables.
//
//	go run ./scripts/bench speed|watches|resources
//
// Run it from the project's root, on Linux. speed needs ripgrep and GNU grep.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	log.SetFlags(0)
	benchmarks := map[string]func(){"speed": speed, "watches": watches, "resources": resources}
	if len(os.Args) != 2 || benchmarks[os.Args[1]] == nil {
		log.Fatal("usage: go run ./scripts/bench speed|watches|resources")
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
