package follow

import (
	"os"
	"path/filepath"
	"slices"
	"time"
)

// clockSlack allows for file times that are coarse, or from a server's clock.
const clockSlack = 2 * time.Second

// A folder is one listing of a directory, which the logs in it share.
type folder struct {
	path     string
	names    []string
	modified int64
	// trusted says that any change since the listing would show in modified.
	trusted bool
	// checked says that the current look has made sure of it.
	checked bool
	// byInode is made when it is first needed.
	byInode map[uint64]string
}

// refresh lists the folder again, unless it cannot have changed.
func (f *folder) refresh() {
	var modified int64
	if info, err := os.Stat(f.path); err == nil {
		modified = info.ModTime().UnixNano()
	}
	if !f.trusted || f.modified != modified {
		*f = folder{path: f.path, modified: modified, trusted: time.Since(time.Unix(0, modified)) > clockSlack}
		if dir, err := os.Open(f.path); err == nil {
			f.names, _ = dir.Readdirnames(0)
			_ = dir.Close()
		}
		slices.Sort(f.names)
	}
	f.checked = true
}

// pathOf returns the path of the file with an inode, or "".
func (f *folder) pathOf(inode uint64) string {
	if f.byInode == nil {
		f.byInode = map[uint64]string{}
		for _, name := range f.names {
			path := filepath.Join(f.path, name)
			if info, err := os.Lstat(path); err == nil {
				f.byInode[sysStat(info).Ino] = path
			}
		}
	}
	return f.byInode[inode]
}
