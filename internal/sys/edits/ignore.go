package edits

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
)

var (
	toolFolders = strings.Fields("__pycache__ node_modules .git")
	// These hold output only at the top of a package, beside one of manifests. src/build has sources.
	outputFolders = strings.Fields("dist build out coverage tmp target")
	manifests     = strings.Fields("package.json go.mod Cargo.toml pyproject.toml setup.py pom.xml build.gradle build.gradle.kts CMakeLists.txt Gemfile")
	// No build reads these: notes, logs, databases, and what editors and compilers leave.
	idleExtensions = strings.Fields(`.md .markdown .log .out .pid .db .sqlite .sqlite3 .db-journal .db-wal .db-shm
		.sqlite-journal .sqlite-wal .sqlite-shm .sqlite3-journal .sqlite3-wal .sqlite3-shm .swp .swx .DS_Store .tsbuildinfo`)
)

func isIdleFile(name string) bool {
	return strings.HasSuffix(name, "~") || slices.Contains(idleExtensions, path.Ext(name))
}

// An ignorer knows which paths are no part of a project.
type ignorer struct {
	root  string
	inGit bool
}

// newIgnorer takes a folder for being outside git if its repository ignores it, as one of dotfiles may.
func newIgnorer(ctx context.Context, root string) ignorer {
	ignored, err := askGit(ctx, root, []string{"."})
	return ignorer{root: root, inGit: err == nil && len(ignored) == 0}
}

func (i ignorer) skipsFolder(parent, name string) bool {
	if slices.Contains(outputFolders, name) {
		return parent == "." || slices.ContainsFunc(manifests, func(manifest string) bool {
			_, err := os.Lstat(path.Join(i.root, parent, manifest))
			return err == nil
		})
	}
	return slices.Contains(toolFolders, name) || !i.inGit && strings.HasPrefix(name, ".")
}

// ignored returns those of paths that git ignores.
func (i ignorer) ignored(ctx context.Context, paths []string) (map[string]bool, error) {
	if !i.inGit || len(paths) == 0 {
		return nil, nil
	}
	return askGit(ctx, i.root, paths)
}

func askGit(ctx context.Context, root string, paths []string) (map[string]bool, error) {
	// With the index, each path would take a search of it, and one in a submodule would be refused.
	git := exec.CommandContext(ctx, "git", "-C", root, "-c", "core.fsmonitor=false", "check-ignore", "--no-index", "--stdin", "-z")
	// The "./" keeps a name that starts with a colon from being read as an option of the path.
	git.Stdin = strings.NewReader("./" + strings.Join(paths, "\x00./") + "\x00")
	output, err := git.Output()
	const noneIgnored = 1
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == noneIgnored {
		return nil, nil
	}
	ignored := map[string]bool{}
	for name := range strings.FieldsFuncSeq(string(output), func(r rune) bool { return r == 0 }) {
		ignored[strings.TrimPrefix(name, "./")] = true
	}
	return ignored, err
}
