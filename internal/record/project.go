// Package record keeps the records of jobs, as plain files with no daemon. A job's
// keeper writes its log and its verdicts, every command reads them, and locks say
// who is alive. A reader writes only its own position, and a request to stop.
package record

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unicode"
)

const (
	maxName = 64
	// projectGlob matches the folders of projects, and nothing that a user would keep in $EVT_DIR.
	projectGlob = "jobs-????????????"
)

// A Project is the scope of job names.
type Project struct {
	// Root is the nearest folder upwards that holds .git, or else Folder, the current one.
	Root, Folder string
}

// Here returns the project of the current folder.
func Here() (Project, error) {
	// Unlike $PWD, the kernel's answer has no symlinks, and has ~/code and ~/Code in one spelling.
	folder, err := syscall.Getwd()
	if err != nil {
		return Project{}, fmt.Errorf("cannot tell the current folder: %w", err)
	}
	for dir := folder; ; dir = filepath.Dir(dir) {
		if isRepository(dir) {
			return Project{Root: dir, Folder: folder}, nil
		}
		if dir == filepath.Dir(dir) {
			return Project{Root: folder, Folder: folder}, nil
		}
	}
}

// isRepository is false for a folder such as /tmp, where anyone may put a .git: a sandbox does, for a while.
func isRepository(dir string) bool {
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err != nil {
		return false
	}
	info, err := os.Stat(dir)
	return err == nil && info.Mode()&fs.ModeSticky == 0
}

// folderName names the project's folder within a home.
func (p Project) folderName() string {
	digest := sha256.Sum256([]byte(p.Root))
	return fmt.Sprintf("jobs-%x", digest[:6])
}

func isNameRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("._-", r)
}

// isWord reports text that is one plain word to a shell and to a file system.
func isWord(text string) bool {
	if text == "" || text[0] == '.' || text[0] == '-' {
		return false
	}
	return !strings.ContainsFunc(text, func(r rune) bool { return !isNameRune(r) })
}

// CheckName refuses a name that a new job may not have.
func CheckName(name string) error {
	if !isWord(name) || len(name) > maxName {
		return fmt.Errorf("%q is no job name: use up to %d letters, digits, dots, dashes and underscores, with no slash, and no dot or dash first", name, maxName)
	}
	return nil
}

// idDigits is how many hex digits end an id, as in train-da51e9.
const idDigits = 6

// stemOf returns the name from which an id was made. ok is false if text is no id.
func stemOf(text string) (stem string, ok bool) {
	dash := len(text) - idDigits - 1
	if dash < 1 || text[dash] != '-' || strings.Trim(text[dash+1:], "0123456789abcdef") != "" {
		return "", false
	}
	return text[:dash], true
}
