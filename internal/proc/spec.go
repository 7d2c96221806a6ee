package proc

import (
	"bufio"
	"encoding/json"
	"os"

	"golang.org/x/sys/unix"
)

// A Spec says what to run.
type Spec struct {
	Argv []string `json:"-"`
	// Input is /dev/null if nil.
	Input *os.File `json:"-"`
	// Probe keeps standard error apart from standard output, and ends what is
	// left of the process group at exit. Any other program has a Clerk.
	Probe bool
	// Terminal makes the output a pseudo-terminal, where one can be had.
	Terminal bool
	// Detached puts the keeper beyond the reach of whatever ends evt.
	Detached bool
	// Brief and Files, of which any may be nil, are for the Clerk.
	Brief []byte
	Files []*os.File `json:"-"`
}

// sentSpec is a Spec on the lifeline. With the command not among the keeper's
// arguments, pkill -f spares the keeper.
type sentSpec struct {
	Spec
	Words [][]byte
	Open  []bool
}

func (s Spec) encode() []byte {
	sent := sentSpec{Spec: s}
	for _, word := range s.Argv {
		sent.Words = append(sent.Words, []byte(word))
	}
	for _, file := range s.Files {
		sent.Open = append(sent.Open, file != nil)
	}
	// It holds nothing that cannot be marshalled.
	text, _ := json.Marshal(sent)
	return append(text, '\n')
}

func receiveSpec(lifeline *bufio.Reader) (Spec, error) {
	var sent sentSpec
	text, err := lifeline.ReadBytes('\n')
	if err == nil {
		err = json.Unmarshal(text, &sent)
	}
	for _, word := range sent.Words {
		sent.Argv = append(sent.Argv, string(word))
	}
	sent.Files = make([]*os.File, len(sent.Open))
	for i, open := range sent.Open {
		if file := inherit(firstFileFd + i); open {
			sent.Files[i] = file
		}
	}
	return sent.Spec, err
}

// inherit takes over a descriptor, and keeps it from the program.
func inherit(fd int) *os.File {
	unix.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), "")
}

// A Clerk keeps a job's record, within its keeper.
type Clerk interface {
	Started(Identity)
	// Log returns the part of the output that it could not save.
	Log(output []byte) (unsaved []byte)
	// Ended returns a report for evt. stopped says that the end was asked for.
	Ended(status Status, stopped bool) (report []byte)
	StopWanted() bool
}
