package setup

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// A Change is what happened to one file.
type Change struct {
	Path   string
	Action Action
	// Err says why the file was Skipped.
	Err error
	// Step is what the user has to do for the change to work.
	Step string
}

// An Action is a word for the user.
type Action string

// The actions.
const (
	Created Action = "created"
	Changed Action = "changed"
	Removed Action = "removed"
	Skipped Action = "skipped"
)

func (c Change) isNone() bool { return c.Action == "" }

// A rewriter returns a file's new text. Nil stands for no file.
type rewriter func(old []byte) ([]byte, error)

func becomes(text []byte) rewriter {
	return func([]byte) ([]byte, error) { return text, nil }
}

// edit leaves the file as it was if anything fails.
func edit(path string, rewrite rewriter) Change {
	action, err := tryEdit(path, rewrite)
	if err == nil {
		return Change{Path: path, Action: action}
	}
	if named, ok := errors.AsType[*fs.PathError](err); ok {
		err = named.Err
	}
	return Change{Path: path, Action: Skipped, Err: err}
}

func tryEdit(path string, rewrite rewriter) (Action, error) {
	old, err := os.ReadFile(path)
	exists := err == nil
	if !exists && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	text, err := rewrite(old)
	switch {
	case err != nil || bytes.Equal(text, old):
		return "", err
	case !exists:
		return Created, create(path, text)
	case text != nil:
		return Changed, replace(path, text)
	}
	if _, err := os.Readlink(path); err == nil && filepath.Ext(path) == ".json" {
		// The link is the user's, so the settings that it leads to must stay.
		return Changed, replace(path, []byte(blankSettings))
	}
	return Removed, os.Remove(path)
}

func create(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	mode := fs.FileMode(0o644)
	if bytes.HasPrefix(text, []byte("#!")) {
		mode = 0o755
	}
	return os.WriteFile(path, text, mode)
}

// replace swaps the text in at once, since a host that runs may read it. A symlink stays, and so do the mode and owner.
func replace(path string, text []byte) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	var old unix.Stat_t
	if err := cmp.Or(unix.Stat(target, &old), unix.Access(target, unix.W_OK)); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(target), ".evt-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	// Only root can give a file away, and only root needs to.
	_ = file.Chown(int(old.Uid), int(old.Gid))
	_, err = file.Write(text)
	if err := cmp.Or(err, file.Chmod(fs.FileMode(old.Mode).Perm()), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), target)
}
