package keeper

import (
	"bufio"
	"encoding/json"
	"maps"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"evt/internal/record"
	"evt/internal/record/state"
)

// A spec says what a keeper is to run. It travels on the lifeline: with the
// command not among the keeper's arguments, pkill -f spares the keeper.
type spec struct {
	// Argv is bytes, since JSON would change an argument that is not UTF-8.
	Argv [][]byte
	// Job is nil for a probe. Dir is its record's folder, or empty if it has none.
	Job *state.Run
	Dir string
	// Cwd is the folder to run it in, or empty for the keeper's own.
	Cwd string
	// Resumes says that the job is on another machine, and had a keeper before.
	Resumes bool
	// Terminal makes the output a pseudo-terminal, where one can be had.
	Terminal bool
	// Detached puts the keeper beyond the reach of whatever ends evt.
	Detached bool

	// InheritedFds are the numbers under which the program gets the last of the files.
	InheritedFds []int
	// Open says which of the files are there.
	Open []bool

	input     *os.File
	record    record.Files
	userLog   *os.File
	inherited []*os.File
}

func (s *spec) setArgv(argv []string) {
	for _, word := range argv {
		s.Argv = append(s.Argv, []byte(word))
	}
}

func (s *spec) argv() (argv []string) {
	for _, word := range s.Argv {
		argv = append(argv, string(word))
	}
	return argv
}

func (s *spec) setInherited(files map[int]*os.File) {
	s.InheritedFds = slices.Sorted(maps.Keys(files))
	for _, fd := range s.InheritedFds {
		s.inherited = append(s.inherited, files[fd])
	}
}

func (s *spec) inheritedByNumber() map[int]*os.File {
	files := map[int]*os.File{}
	for i, fd := range s.InheritedFds {
		files[fd] = s.inherited[i]
	}
	return files
}

// files lists the keeper's descriptors from firstFileFd on. Any may be nil.
func (s *spec) files() []**os.File {
	files := append(s.record.All(), &s.userLog)
	for i := range s.inherited {
		files = append(files, &s.inherited[i])
	}
	return files
}

func (s *spec) encode() []byte {
	for _, file := range s.files() {
		s.Open = append(s.Open, *file != nil)
	}
	// It holds nothing that cannot be marshalled.
	text, _ := json.Marshal(s)
	return append(text, '\n')
}

func receiveSpec(lifeline *bufio.Reader) (*spec, error) {
	text, err := lifeline.ReadBytes('\n')
	if err != nil {
		return nil, err
	}
	s := &spec{input: os.Stdin}
	if err := json.Unmarshal(text, s); err != nil {
		return nil, err
	}
	s.inherited = make([]*os.File, len(s.InheritedFds))
	for i, file := range s.files() {
		if inherited := inherit(firstFileFd + i); s.Open[i] {
			*file = inherited
		}
	}
	return s, nil
}

// inherit takes over a descriptor, and keeps it from the program.
func inherit(fd int) *os.File {
	unix.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), "")
}
