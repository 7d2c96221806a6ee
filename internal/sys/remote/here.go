package remote

import (
	"os"
	"strings"
)

// inputFd is where the shell of a link that stays here has a job's standard input. dash can name none above 9.
const inputFd = 9

// Here returns a link that stays on this machine, in the folder dir. A job that is started
// through it gets input, which may be nil, and the inherited files under their numbers.
func Here(dir string, input *os.File, inherited map[int]*os.File) Link {
	link := Link{Argv: []string{"env"}, Dir: dir, files: map[int]*os.File{}, environment: Environment{set: map[string]string{}}}
	for fd, file := range inherited {
		if fd != inputFd {
			link.files[fd] = file
		}
	}
	if input != nil {
		link.files[inputFd] = input
	}
	for name, value := range parseVariables(os.Environ()) {
		if strings.HasPrefix(name, functionPrefix) {
			link.environment.set[name] = value
		}
	}
	return link
}

// extraFiles returns the link's files as exec.Cmd takes them.
func (l Link) extraFiles() (files []*os.File) {
	const firstFd = 3
	for fd, file := range l.files {
		for len(files) <= fd-firstFd {
			files = append(files, nil)
		}
		files[fd-firstFd] = file
	}
	return files
}
