package tail

import (
	"bytes"
	"compress/gzip"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

var seeds = flag.Uint64("seeds", 16, "how many logs are rotated while they are read")

// A rotator writes the log a and rotates it, in steps between which a look may fall.
type rotator struct {
	*testing.T
	random                    *rand.Rand
	dir                       string
	copies, compresses, dated bool
	// unwritten is the rest of the text, which is written in pieces that cut lines in two.
	unwritten string
}

func (r *rotator) must(err error) {
	if err != nil {
		r.Error(err)
	}
	time.Sleep(time.Duration(r.random.IntN(2)*r.random.IntN(300)) * time.Microsecond)
}

func (r *rotator) path(name string) string { return filepath.Join(r.dir, name) }

func (r *rotator) write(size int) {
	size = min(size, len(r.unwritten))
	log, err := os.OpenFile(r.path("a"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	r.must(err)
	_, err = log.WriteString(r.unwritten[:size])
	r.must(err)
	r.must(log.Close())
	r.unwritten = r.unwritten[size:]
}

func (r *rotator) rotate(count int) {
	name := r.path(fmt.Sprint("a-", 20260000+count))
	if !r.dated {
		name = r.path("a.1")
		suffix := map[bool]string{true: ".gz"}[r.compresses]
		for n := count - 1; n > 0; n-- {
			r.must(os.Rename(r.path(fmt.Sprint("a.", n, suffix)), r.path(fmt.Sprint("a.", n+1, suffix))))
		}
	}
	text, err := os.ReadFile(r.path("a"))
	r.must(err)
	if r.copies {
		r.must(os.WriteFile(name, text, 0o600))
	} else {
		r.must(os.Rename(r.path("a"), name))
	}
	r.must(os.WriteFile(r.path("a"), nil, 0o600))
	if r.compresses {
		r.compress(name, text)
	}
}

// compress does what gzip does.
func (r *rotator) compress(name string, text []byte) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write(text)
	r.must(packer.Close())
	r.must(os.WriteFile(name+".gz", packed.Bytes(), 0o600))
	info, err := os.Stat(name)
	r.must(err)
	r.must(os.Chtimes(name+".gz", info.ModTime(), info.ModTime()))
	r.must(os.Remove(name))
}

func (r *rotator) run() {
	for count := 1; r.unwritten != ""; count++ {
		for range r.random.IntN(3) {
			// A shorter piece, such as "li", could be the start of any file.
			r.write(12 + r.random.IntN(30))
		}
		// Only a copy can cut a line in two.
		if !r.copies {
			r.write(strings.IndexByte(r.unwritten, '\n') + 1)
		}
		r.rotate(count)
	}
}

func TestRotationsThatRaceWithLooksLoseAndRepeatNothing(t *testing.T) {
	t.Parallel()
	var want []string
	for i := range 40 {
		want = append(want, fmt.Sprintf("line%d=%[1]d", i))
	}
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			b := &bench{T: t, dir: t.TempDir()}
			r := &rotator{T: t, random: rand.New(rand.NewPCG(seed, 1)), dir: b.dir, unwritten: strings.Join(want, "\n") + "\n"}
			r.copies = seed&1 != 0
			r.compresses = seed&2 != 0
			r.dated = seed&4 != 0
			r.write(len(want[0]) + 1)
			b.arm(int(seed & 8))
			defer b.stop()
			b.set.Start()
			b.lookWhile(r.run, rand.New(rand.NewPCG(seed, 2)))
			// The copy that was read last may be empty, and still count as pending.
			b.set.Ending = true
			b.look()
			if !slices.Equal(b.lines, want) || len(b.gaps) > 0 {
				t.Errorf("got %q and the gaps %q", b.lines, b.gaps)
			}
		})
	}
}

// lookWhile locates, reads and re-arms at random for as long as work takes.
func (b *bench) lookWhile(work func(), random *rand.Rand) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	for {
		select {
		case <-done:
			return
		case <-time.After(time.Duration(random.IntN(2)*random.IntN(3)*random.IntN(2000)) * time.Microsecond):
		}
		b.set.Locate()
		if random.IntN(4) > 0 {
			if _, _, err := b.set.Read(never); err != nil {
				b.Error(err)
			}
		}
		if random.IntN(4) == 0 {
			b.rearm()
		}
	}
}
