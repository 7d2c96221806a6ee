package record

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"evt/internal/agent/host"
	"evt/internal/record/spool"
	"evt/internal/record/state"
)

// A Conversation is a coding agent's, by the name that host.Conversation gives it.
//
// It has a folder in each home that it has used. That holds its hook's files, and a link to each of its named
// jobs that may yet have news, so that the hook at the end of each turn need not read every record.
type Conversation string

const (
	conversationsFolder   = "conversations"
	linkSuffix            = ".job"
	foreignPositionFormat = "progress-%s.json"
)

var currentConversation = sync.OnceValue(func() Conversation { return Conversation(host.Conversation()) })

// CurrentConversation returns the one that this evt acts for. It is empty outside any.
func CurrentConversation() Conversation { return currentConversation() }

// Enter makes c the current conversation. It is for a hook, whose environment does not name it, before it reads any job.
func (c Conversation) Enter() {
	currentConversation = func() Conversation { return c }
}

// key is safe in a path, whatever a host calls its conversations.
func (c Conversation) key() string {
	sum := sha256.Sum256([]byte(c))
	return fmt.Sprintf("%x", sum[:8])
}

func (c Conversation) folderIn(home string) string {
	return filepath.Join(home, conversationsFolder, c.key())
}

// Folders returns the conversation's folders that exist.
func (c Conversation) Folders() (folders []string) {
	for _, home := range spool.Homes() {
		folder := c.folderIn(home.Path)
		if _, err := os.Lstat(folder); err == nil && home.Check() == nil {
			folders = appendNew(folders, []string{folder})
		}
	}
	return folders
}

// MakeFolder returns the folder that this evt can write.
func (c Conversation) MakeFolder() (string, error) {
	home, err := spool.OwnHome()
	if err != nil {
		return "", err
	}
	folder := c.folderIn(home.Path)
	return folder, os.MkdirAll(folder, 0o700)
}

// Lock keeps the conversation's other hooks from delivering, until unlock is called.
func (c Conversation) Lock() (unlock func(), err error) {
	folder, err := c.MakeFolder()
	if err != nil {
		return nil, err
	}
	held, err := lock(filepath.Join(folder, "delivery.lock"), unix.LOCK_EX, lockPatience)
	return func() { _ = held.Close() }, err
}

func (j *Job) linkPath() string {
	home := filepath.Dir(filepath.Dir(j.dir))
	return filepath.Join(Conversation(j.Conversation).folderIn(home), j.ID+linkSuffix)
}

// link enters a new job in its conversation's folder.
func (j *Job) link() error {
	if !j.Named || j.Conversation == "" {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(j.linkPath()), 0o700); err != nil {
		return err
	}
	return os.Symlink(j.dir, j.linkPath())
}

// Unlink takes a job that will have no more news out of the current conversation's Jobs.
func (j *Job) Unlink() {
	for _, folder := range CurrentConversation().Folders() {
		// A link that stays only costs the next hook a look.
		_ = os.Remove(filepath.Join(folder, j.ID+linkSuffix))
	}
}

// Adopt adds the Jobs of another conversation to c's. They stay the other's too, which may be resumed.
func (c Conversation) Adopt(other Conversation) error {
	folder, err := c.MakeFolder()
	if err != nil {
		return err
	}
	for _, link := range other.links() {
		dir, err := os.Readlink(link)
		if err == nil {
			err = os.Symlink(dir, filepath.Join(folder, filepath.Base(link)))
		}
		if err != nil && !errors.Is(err, fs.ErrExist) && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (c Conversation) links() (links []string) {
	for _, folder := range c.Folders() {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if strings.HasSuffix(entry.Name(), linkSuffix) {
				links = append(links, filepath.Join(folder, entry.Name()))
			}
		}
	}
	return links
}

// Jobs returns the conversation's named jobs, of any project, that may yet have news.
// The error names the records that cannot be read, and hides none of the others.
func (c Conversation) Jobs() (jobs []*Job, err error) {
	for _, link := range c.links() {
		j, linkErr := readLink(link)
		switch {
		case errors.Is(linkErr, fs.ErrNotExist):
		case linkErr != nil:
			err = errors.Join(err, linkErr)
		case j.isReplaced():
			j.Unlink()
		default:
			jobs = append(jobs, j)
		}
	}
	return jobs, err
}

func readLink(path string) (*Job, error) {
	dir, err := os.Readlink(path)
	if err != nil {
		return nil, err
	}
	return readRun(filepath.Dir(dir), filepath.Base(dir))
}

// isReplaced reports that the same conversation has run the name anew, after which this run's verdict would only mislead.
func (j *Job) isReplaced() bool {
	latest := readEntry(filepath.Dir(j.dir), j.Name)
	if latest.Err != nil || !latest.Job.Started.After(j.Started) {
		return false
	}
	return latest.Job.Conversation == j.Conversation || Conversation(latest.Job.Conversation) == CurrentConversation()
}

// SeenFrom makes Handle give the job's id, unless its name finds it in that project and can mean no other.
func (j *Job) SeenFrom(p Project) {
	found, err := p.Find(j.Name)
	j.byID = err != nil || found.ID != j.ID || j.hasNamesake()
}

// hasNamesake reports that the conversation has used the name in another project too, as in a second worktree.
func (j *Job) hasNamesake() bool {
	folders, _ := Everywhere.folders()
	return slices.ContainsFunc(folders, func(folder string) bool {
		other := readEntry(folder, j.Name)
		return other.Err == nil && other.Job.Conversation == j.Conversation && other.Job.Project != j.Project
	})
}

// IsForeign reports a job of another conversation than this evt's. Outside any, that is every conversation's job.
func (j *Job) IsForeign() bool {
	return j.Conversation != "" && Conversation(j.Conversation) != CurrentConversation()
}

// positionFiles names the positions that this evt goes by, and last the one that it advances.
// A foreign reader has one of its own, so that it never uses up the owner's verdict.
func (j *Job) positionFiles() []string {
	if j.IsForeign() {
		return []string{positionFile, fmt.Sprintf(foreignPositionFormat, CurrentConversation().key())}
	}
	return []string{positionFile}
}

// ReportedToAnyone says whether some reader, of any conversation, has been given a verdict.
func (j *Job) ReportedToAnyone(verdict *state.Verdict) bool {
	names := []string{positionFile}
	entries, _ := os.ReadDir(j.dir)
	for _, entry := range entries {
		if isForeign, _ := filepath.Match(fmt.Sprintf(foreignPositionFormat, "*"), entry.Name()); isForeign {
			names = append(names, entry.Name())
		}
	}
	position, err := j.mergePositions(names)
	return err == nil && verdict.IsReported(position)
}

// conversationLeftovers lists the conversations' folders. One stays while it leads to a record.
func conversationLeftovers(home spool.Home) (leftovers []spool.Leftover) {
	parent := filepath.Join(home.Path, conversationsFolder)
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		dir := filepath.Join(parent, entry.Name())
		leftover := spool.Leftover{Expire: func() { expireConversation(dir) }}
		if info, err := entry.Info(); err == nil {
			leftover.Touched = info.ModTime()
			leftovers = append(leftovers, leftover)
		}
	}
	return leftovers
}

func expireConversation(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if _, err := os.Stat(filepath.Join(dir, entry.Name())); err == nil && strings.HasSuffix(entry.Name(), linkSuffix) {
			return
		}
	}
	_ = os.RemoveAll(dir)
}
