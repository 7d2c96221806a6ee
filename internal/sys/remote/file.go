package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"evt/internal/text/kind"
)

const (
	// tailBytes are read again each time. Inode and size alone miss a truncation that has regrown.
	tailBytes = 256
	// A file that was read to its end is read on in small blocks, so that little is sent twice.
	smallBlockBytes = 512
	smallBlocks     = 64
)

// A Cursor is how far a file was read. It holds none of the file's text. The zero Cursor is at the start of any file.
type Cursor struct {
	Inode  uint64
	Offset int64
	// Tail hashes the last bytes before Offset. If it is 0, they are not compared.
	Tail kind.Kind
}

// A File is a file on the far side that someone else writes. Reading it writes nothing there.
type File struct {
	// Path is absolute.
	Path string
	Cursor
	// Size is the file's at the last Read.
	Size int64
}

// Behind reports that there is more to read.
func (f *File) Behind() bool { return f.Offset < f.Size }

// A Piece is the text that follows a cursor. It is borrowed until the Runner's next use.
type Piece struct {
	Text []byte
	from Cursor
	// known is Text, with the last bytes before it.
	known []byte
}

// After returns the cursor that follows the first n bytes of Text.
func (p Piece) After(n int) Cursor {
	end := len(p.known) - len(p.Text) + n
	return Cursor{Inode: p.from.Inode, Offset: p.from.Offset + int64(n), Tail: kind.Exact(p.known[max(0, end-tailBytes):end])}
}

// End returns the cursor that follows Text.
func (p Piece) End() Cursor { return p.After(len(p.Text)) }

// ErrRewritten says that a file no longer has what was read of it.
var ErrRewritten = errors.New("it was rotated, truncated or written anew")

// A FileError says why a file cannot be read. It is fs.ErrNotExist for one that is missing.
type FileError struct{ reason string }

func (e *FileError) Error() string { return e.reason }

// Is implements the interface of errors.Is.
func (e *FileError) Is(target error) bool {
	return target == fs.ErrNotExist && strings.HasPrefix(e.reason, "no such file")
}

// Read returns some of what follows the file's cursor, and leaves it to the caller to move that.
// The error is ErrRewritten, a *FileError, or else the link's.
func (r *Runner) Read(ctx context.Context, f *File) (Piece, error) {
	size, count := int64(smallBlockBytes), int64(smallBlocks)
	if f.Behind() {
		size, count = blockBytes, bulkBlocks
	}
	start := max(0, f.Offset-tailBytes)
	r.answer.Reset()
	err := r.use(ctx, func(s *session) error {
		return s.askInto(ctx, &r.answer, "evt_read", f.Path, decimal(size), decimal(start/size), decimal(count))
	})
	if errors.As(err, new(*Refusal)) {
		return Piece{}, fileError(r.answer.String())
	}
	if err != nil {
		return Piece{}, err
	}
	header, known, _ := bytes.Cut(r.answer.Bytes(), []byte("\n"))
	var inode uint64
	if _, err := fmt.Sscan(string(header), &inode, &f.Size); err != nil {
		return Piece{}, &FileError{"ls gave no inode and size for it"}
	}
	known = known[min(start%size, int64(len(known))):]
	seen := int(f.Offset - start)
	replaced := f.Inode != 0 && inode != f.Inode
	if replaced || len(known) < seen || f.Tail != 0 && kind.Exact(known[:seen]) != f.Tail {
		return Piece{}, ErrRewritten
	}
	return Piece{Text: known[seen:], from: Cursor{Inode: inode, Offset: f.Offset}, known: known}, nil
}

// SkipToEnd moves the cursor to where the file ends now. Its errors are those of Read.
func (r *Runner) SkipToEnd(ctx context.Context, f *File) error {
	for {
		f.Cursor = Cursor{Offset: f.Size}
		piece, err := r.Read(ctx, f)
		if errors.Is(err, ErrRewritten) {
			f.Size = 0
			continue
		}
		if err != nil {
			return err
		}
		// After the first look, the size is known.
		if len(piece.known) > len(piece.Text) || piece.End().Offset >= f.Size {
			f.Cursor = piece.End()
			return nil
		}
	}
}

// fileError takes the reason from a message such as "ls: cannot access 'x': Permission denied".
func fileError(answer string) error {
	message := lastLines(answer)
	return &FileError{strings.ToLower(strings.TrimSpace(message[strings.LastIndex(message, ":")+1:]))}
}

func decimal(n int64) string { return strconv.FormatInt(n, 10) }

// Resolve returns the absolute path of a file, whose name may be relative to dir or start with ~/.
func (r *Runner) Resolve(ctx context.Context, dir, name string) (string, error) {
	if path.IsAbs(name) {
		return name, nil
	}
	if rest, atHome := strings.CutPrefix(name, "~/"); atHome {
		dir = "~"
		name = rest
	}
	err := r.use(ctx, func(s *session) (err error) {
		dir, err = s.ask(ctx, "evt_check", dir, "")
		return err
	})
	return strings.TrimSuffix(dir, "/") + "/" + name, err
}

// Births returns the name of the machine, and for each pid what tells its process from
// a later one with that pid. That is "" if the process is gone.
func (r *Runner) Births(ctx context.Context, pids []int) (machine string, births []string, err error) {
	arguments := make([]string, len(pids))
	for i, pid := range pids {
		arguments[i] = strconv.Itoa(pid)
	}
	err = r.use(ctx, func(s *session) (err error) {
		if r.machine == "" {
			if r.machine, err = s.ask(ctx, "uname", "-n"); err != nil {
				return err
			}
		}
		machine = strings.TrimSpace(r.machine)
		answer, err := s.ask(ctx, "evt_births", arguments...)
		births = strings.Split(strings.TrimSuffix(answer, "\n"), "\n")
		if err == nil && len(births) != len(pids) {
			return &Refusal{"the shell there cannot look for processes: " + lastLines(answer)}
		}
		return err
	})
	return machine, births, err
}
