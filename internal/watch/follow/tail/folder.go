package tail

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"evt/internal/sys/fsutil"
)

// clockSlack allows for file times that are coarse, or from a server's clock.
const clockSlack = 2 * time.Second

// folders has the listings of directories by path. The logs in one directory share its listing.
type folders map[string]*folder

type folder struct {
	path     string
	names    []string
	modified int64
	// trusted says that any change since the listing would show in modified.
	trusted bool
	// expired says that it may be from an earlier look.
	expired bool
	// byInode is made when it is first needed.
	byInode map[uint64]string
}

func (all folders) expire() {
	for _, f := range all {
		f.expired = true
	}
}

// get returns a listing that is from the current look. It lists anew only a folder that may have changed.
func (all folders) get(path string) *folder {
	f := all[path]
	if f != nil && !f.expired {
		return f
	}
	var modified int64
	if info, err := os.Stat(path); err == nil {
		modified = info.ModTime().UnixNano()
	}
	if f == nil || !f.trusted || f.modified != modified {
		f = &folder{path: path, modified: modified, trusted: time.Since(time.Unix(0, modified)) > clockSlack}
		if dir, err := os.Open(path); err == nil {
			f.names, _ = dir.Readdirnames(0)
			_ = dir.Close()
		}
		slices.Sort(f.names)
		all[path] = f
	}
	f.expired = false
	return f
}

// pathOf returns the path of the file with an inode, or "".
func (f *folder) pathOf(inode uint64) string {
	if f.byInode == nil {
		f.byInode = map[uint64]string{}
		for _, name := range f.names {
			path := filepath.Join(f.path, name)
			if info, err := os.Lstat(path); err == nil {
				f.byInode[fsutil.Stat(info).Ino] = path
			}
		}
	}
	return f.byInode[inode]
}
