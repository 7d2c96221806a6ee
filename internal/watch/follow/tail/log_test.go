package tail

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"evt/internal/record/state"
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "evt-tail")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	// Compressed files are unpacked there.
	_ = os.Setenv("EVT_DIR", dir)
	m.Run()
}

// tools write and rotate the log a. Each stage begins in a new tick of the clock that files get their times from.
const tools = `put() { printf "$1" >>a; }
tick() { sleep .012; }
cut() { cp a "$1"; : >a; }
shift() { for n in 4 3 2 1; do for z in "" .gz; do [ ! -e a.$n$z ] || mv a.$n$z a.$((n + 1))$z; done; done; }
tick; `

// A bench follows one log with no feed, and looks only when it is told to.
type bench struct {
	*testing.T
	dir string
	set *Set
	log *Log
	// lines has an unproven line with a question mark.
	lines, gaps []string
	// stored is the log's position as of its last news, which is all that a watch stores.
	stored state.Position
}

func (b *bench) run(script string) {
	b.Helper()
	cmd := exec.Command("bash", "-ec", tools+script)
	cmd.Dir = b.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// openWriter returns a descriptor that stays on the log's file, whatever becomes of its name.
func (b *bench) openWriter() *os.File {
	b.Helper()
	writer, err := os.OpenFile(filepath.Join(b.dir, "a"), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = writer.Close() })
	return writer
}

func (b *bench) take(l *Log, n News) {
	b.stored = l.Position()
	b.gaps = append(b.gaps, n.Gaps...)
	if n.Text == nil {
		return
	}
	for _, l := range strings.Fields(string(n.Text.Block)) {
		if n.Text.Unproven {
			l += "?"
		}
		b.lines = append(b.lines, l)
	}
}

func (b *bench) arm(descriptors int) {
	b.set = NewSet(b.take, func(string) bool { return false }, nil)
	b.set.openLogs = descriptors
	b.log = b.set.Add(filepath.Join(b.dir, "a"), time.Now())
	b.log.Label = "a"
	b.log.known = 0
}

// rearm goes on as a new watch would, from the position as it is stored.
func (b *bench) rearm() {
	text, _ := json.Marshal(b.stored)
	var position state.Position
	if err := json.Unmarshal(text, &position); err != nil {
		b.Fatal(err)
	}
	b.stop()
	b.arm(b.set.openLogs)
	b.log.Resume(position)
}

func (b *bench) stop() {
	for _, c := range b.log.cursors {
		c.file.close()
	}
}

func never() bool { return false }

// look is repeated, since a second look must find nothing new.
func (b *bench) look() {
	b.Helper()
	for range 2 {
		b.set.Locate()
		if more, _, err := b.set.Read(never); more || err != nil {
			b.Fatalf("more %v, %v", more, err)
		}
	}
}

type story struct {
	// stages are scripts, separated by |. The watch begins after the first, and looks after each.
	stages string
	lines  string
	// gap is a part of the only note that lines may be missed.
	gap string
}

// tell plays each story in the given ways: "live", "without descriptors" or "re-armed".
func tell(t *testing.T, stories map[string]story, ways ...string) {
	t.Parallel()
	for name, s := range stories {
		for _, way := range ways {
			t.Run(name+", "+way, func(t *testing.T) {
				t.Parallel()
				b := &bench{T: t, dir: t.TempDir()}
				b.arm(map[string]int{"live": 100, "re-armed": 100}[way])
				b.log.starting = true
				for _, stage := range strings.Split(s.stages, " | ") {
					b.run(stage)
					b.look()
					if way == "re-armed" {
						b.rearm()
					}
				}
				b.stop()
				if got := strings.Join(b.lines, " "); got != s.lines {
					t.Errorf("want the lines %q, got %q", s.lines, got)
				}
				if s.gap == "" && len(b.gaps) > 0 || s.gap != "" && (len(b.gaps) != 1 || !strings.Contains(b.gaps[0], s.gap)) {
					t.Errorf("want the gap %q, got %q", s.gap, b.gaps)
				}
			})
		}
	}
}

var everyWay = []string{"live", "without descriptors", "re-armed"}

func TestWhatIsProvenIsReadOnce(t *testing.T) {
	tell(t, map[string]story{
		"a rename to any name":          {`put '1\n' | put '2\n'; mv a old; put '3\n'`, "1 2 3", ""},
		"a writer that stays":           {`put '1\n' | mv a a.1; put '2\n' | echo 3 >>a.1 | echo 4 >>a.1; shift; gzip a.2; mv a a.1`, "1 2 3 4", ""},
		"counted renames":               {`put '1\n'; echo old >a.1 | for i in 2 3 4; do shift; mv a a.1; put "$i\n"; done; gzip a.2 a.3 a.4`, "1 2 3 4", ""},
		"dated renames":                 {`put '1\n' | for i in 2 3 4; do mv a a-2026010$i; put "$i\n"; done`, "1 2 3 4", ""},
		"the same line in each file":    {`put 'x\n' | for i in 1 2; do shift; mv a a.1; put 'x\n'; done`, "x x x", ""},
		"copies":                        {`put '1\n' | for i in 2 3; do put "$i\n"; shift; cut a.1; done; gzip a.2 | put '4\n'`, "1 2 3 4", ""},
		"a copy under another name":     {`put '1\n' | put '2\n'; cut a.bak; put '3\n'`, "1 2 3", ""},
		"copies of a log that is empty": {`put '1\n' | cut a.1 | put '2\n'; shift; gzip a.2; cut a.1 | shift; cut a.1 | put '3\n'; shift; cut a.1`, "1 2 3", ""},
		"copies that are copied along":  {`put '1\n' | cut a.1 | put '2\n'; cp a.1 a.2; cut a.1 | put '3\n'`, "1 2 3", ""},
		"a look before the truncation":  {`put '1\n' | put '2\nL'; cp a a.1 | : >a; gzip a.1; put '3\n'`, "1 2 L3", ""},
		"a start before the truncation": {`put '1\n'; cp a a.1 | : >a; put '2\n'`, "1 2", ""},
		"a line across three files":     {`put '1\nL' | put 2; cut a.1 | put 3; shift; cut a.1; gzip a.2 | put '4\n'`, "1 L234", ""},
		"an empty copy within a line":   {`put '1\nL' | cut a.1 | shift; cut a.1; gzip a.1 | put '2\n'`, "1 L2", ""},
		"a copy gets the log's time":    {`put '1\nL' | touch -r a t; cut a.1 | gzip a.1; touch -r t a.1.gz | put '2\n'; shift; cut a.1`, "1 L2", ""},
		"so it is older than another":   {`put '1\n' | echo other >a_7 | touch -r a t; cut a.1; gzip a.1; touch -r t a.1.gz; put '2\n'`, "1 2", ""},
		"a banner in each packed file":  {`put 'h\n' | mv a a.1; put 'h\n' | for i in 1 2; do put "$i\n"; shift; mv a a.1; gzip a.1; put 'h\n'; done`, "h h 1 h 2 h", ""},
		"an empty one, packed late":     {`put '1\n'; touch -t 202001010000 a | mv a a.1; touch -t 202001020000 a | shift; mv a a.1; put '2\n' | gzip a.1`, "1 2", ""},
		"an empty copy, packed late":    {`put '1\n' | cut a.1 | shift; cut a.1 | put '2\n' | gzip a.1 | shift; cut a.1; put '3\n'`, "1 2 3", ""},
		"a full one, packed late":       {`put '1\n' | mv a a.1; : >a | put '2\n' | gzip a.1 | shift; cut a.1 | put '3\n'; gzip a.1`, "1 2 3", ""},
		"a log whose time stands still": {`put '1\n'; touch -r a t | cut a.2; put '2\n'; cut a.1; put '3\n'; touch -r t a`, "1 2 3", ""},
		"an empty log, compressed":      {`: >a | put '1\n'; mv a a.1; gzip a.1; : >a`, "1", ""},
		"a path that stays vacant":      {`put '1\n' | mv a a.1 | put '2\n'; shift; mv a a.1 | put '3\n'`, "1 2 3", ""},
		"an empty file after a vacancy": {`put '1\n' | mv a a.1 | : >a; shift; mv a a.1; : >a | echo 2 >>a.1`, "1 2", ""},
		"a rename that is undone":       {`put '1\n' | mv a a.1; put '2\n' | mv a old; mv a.1 a; put '3\n'`, "1 2 3", ""},
		"a copy that is put back":       {`put '1\n' | cut a.1; put '2\n' | mv a old; mv a.1 a; put '3\n' | put '4\n'`, "1 2 3 4", ""},
		"a replacement that goes on":    {`put '1\n' | cp a new; echo 2 >>new; mv new a`, "1 2", ""},
		"backups":                       {`put '1\n' | put '2\n'; cp a a.20260101 | put '3\n'; cp a a.20260102; put '4\n'`, "1 2 3 4", ""},
		"another worker's log":          {`put '1\n' | echo other >a.1; put '2\n' | echo more >>a.1`, "1 2", ""},
		"one beside an idle empty log":  {`: >a | echo other >a.1 | put '1\n'`, "1", ""},
		"old rotations are cleared":     {`put '1\n' | mv a a.1; put '2\n' | rm a.1; mv a a.1; put '3\n'`, "1 2 3", ""},
		"so are those of a vacant path": {`put '1\n' | mv a old | rm old; put '2\n'`, "1 2", ""},
		"a sibling from the future":     {`put '1\n'; touch -t 209901010000 a.9 | put '2\n'; cut a.1`, "1 2", ""},
	}, everyWay...)
}

func TestWhatIsAmbiguousIsNamedAndNotRead(t *testing.T) {
	tell(t, map[string]story{
		"a truncation":                {`put '1\n' | put '2\n'; : >a; put '3\n'`, "1 3", "a was replaced, truncated or deleted"},
		"two files have the bytes":    {`put '1\n' | put '2\n'; cp a a.20260101; cut a.1; put '3\n'`, "1 3", "a.20260101, a.1"},
		"a copy that is too short":    {`put '1\n' | cp a a.1; put '2\n' | : >a; put '3\n'`, "1 2 3", "a.1"},
		"the path has the bytes too":  {`put 'h\n' | printf 'h\nother\n' >a.1; put '1\n'`, "h 1", "a.1"},
		"the same, in a known series": {`put 'h\n1\n' | cut a.1; put 'h\n' | put '2\n'; shift; cut a.1; put 'h\n'`, "h 1 h", "a.1"},
		"a rotation after a banner":   {`put 'h\n1\n' | cut a-20260101; put 'h\n' | cut a-20260102; put '2\n'; cut a-20260103; put 'h\n'`, "h 1 h", "a-20260103"},
		"another series appears":      {`put '1\n' | mv a a.1; echo other >a_7; put '2\n'`, "1 2", "a_7"},
		"counts that go up":           {`put '1\n' | mv a a.1; put '2\n'; mv a a.2; put '3\n'`, "1 3", "a.2"},
		"an old run with the banner":  {`put 'h\n'; printf 'h\nold\n' >a.1 | : >a; put '1\n'`, "h 1", "replaced"},
		"two series, an empty log":    {`: >a | put '1\n'; cp a a_7; cut a.1; put '2\n'`, "2", "a.1, a_7"},
		"a format that is not read":   {`: >a | put '1\n'; cut a.1.xz; put '2\n'`, "2", "a.1.xz"},
		"more rotations than is kept": {`put '1\n' | cut a.1 | put '2\n'; rm a.1; put '3\n'; cut a.1`, "1 2? 3?", "last known rotation"},
	}, everyWay...)
}

func TestFirstCopiesOfAnEmptyLogDecideNothing(t *testing.T) {
	tell(t, map[string]story{
		"whole lines": {`: >a | put '1\n'; cut a.2; put '2\n'; cut a.1; put '3\n'`, "1? 2? 3", ""},
		"half a line": {`: >a | put '1\nL'; cut a.1; put '2\n3\n'`, "1? L2? 3", "half line"},
	}, everyWay...)
}

func TestOpenFileIsReadToItsEnd(t *testing.T) {
	tell(t, map[string]story{
		"deleted":                     {`put '1\n' | put '2\n'; rm a; put '3\n'`, "1 2 3", ""},
		"packed beside a backup":      {`put '1\n' | mv a a.1; put '2\n' | put '3\n'; cp a a.20260101; shift; mv a a.1; gzip a.1; put '4\n'`, "1 2 3 4", "a.20260101"},
		"the same, when it was empty": {`: >a | put '1\n'; mv a a.1; gzip -c a.1 >a.2.gz; gzip a.1; put '2\n'`, "1 2", "a.2.gz, a.1.gz"},
		"moved away":                  {`put '1\n' | mkdir far; mv a far; put '2\n' | echo 3 >>far/a`, "1 2 3", ""},
		"in another format":           {`put '1\n' | put '2\n'; mv a a.1; : >a | touch -r a.1 a.1.xz; rm a.1 | put '3\n'`, "1 2 3", ""},
	}, "live")
}

func TestWhatIsDestroyedBetweenWatchesIsAGap(t *testing.T) {
	tell(t, map[string]story{
		"deleted":          {`put '1\n' | put '2\n'; rm a; put '3\n'`, "1 3", "replaced"},
		"empty, once more": {`: >a | put '1\n'; : >a`, "", "replaced"},
	}, "re-armed")
}

// deleteUnderWriter deletes the log once it has been looked at, and returns a descriptor that still writes to it.
func (b *bench) deleteUnderWriter() *os.File {
	b.run(`put '1\n'`)
	writer := b.openWriter()
	b.look()
	b.run(`rm a`)
	_, _ = writer.WriteString("2\n")
	b.look()
	return writer
}

func TestDeletedLogIsAGapForTheNextWatch(t *testing.T) {
	t.Parallel()
	b := &bench{T: t, dir: t.TempDir()}
	b.arm(100)
	b.deleteUnderWriter()
	b.rearm()
	b.look()
	if got := strings.Join(b.lines, " "); got != "1 2" || len(b.gaps) != 1 || !strings.Contains(b.gaps[0], "deleted") {
		t.Errorf("got %q and %q", got, b.gaps)
	}
}

func TestSilentDeletedLogIsLetGoOnlyIfAPatternBroughtIt(t *testing.T) {
	t.Parallel()
	for matched, want := range map[bool]string{false: "1 2 3", true: "1 2"} {
		b := &bench{T: t, dir: t.TempDir()}
		b.arm(100)
		b.log.Matched = matched
		writer := b.deleteUnderWriter()
		b.log.cursors[0].activeAt = time.Now().Add(-deletedQuiet)
		b.look()
		_, _ = writer.WriteString("3\n")
		b.look()
		b.stop()
		if got := strings.Join(b.lines, " "); got != want || len(b.gaps) > 0 {
			t.Errorf("matched %v: got %q and %q", matched, got, b.gaps)
		}
	}
}

func TestWriterThatStaysOnACompressedFile(t *testing.T) {
	t.Parallel()
	b := &bench{T: t, dir: t.TempDir()}
	b.run(`put '1\n'`)
	writer := b.openWriter()
	b.arm(100)
	defer b.stop()
	b.look()
	b.run(`put '2\n'; mv a a.1; : >a; gzip a.1`)
	for _, text := range []string{"3\n", "4\n"} {
		_, _ = writer.WriteString(text)
		b.look()
	}
	if got := strings.Join(b.lines, " "); got != "1 2 3 4" || len(b.gaps) > 0 {
		t.Errorf("got %q and %q", got, b.gaps)
	}
}

func TestTextThatIsTruncatedWhileItIsObservedIsNotAwaited(t *testing.T) {
	t.Parallel()
	b := &bench{T: t, dir: t.TempDir()}
	b.run(`put '1\n'`)
	f, err := openFile(filepath.Join(b.dir, "a"))
	if err != nil {
		t.Fatal(err)
	}
	defer f.close()
	b.run(`cut a.1`)
	c := newCursor()
	c.moveTo(f)
	if c.Size != 0 {
		t.Errorf("the next %d bytes would be read for those that are gone", c.Size)
	}
}

func TestUnreadEndThatTheCopyLacksIsAGap(t *testing.T) {
	t.Parallel()
	b := &bench{T: t, dir: t.TempDir()}
	b.arm(100)
	defer b.stop()
	b.run(`for i in $(seq 200); do put 'x\n'; done`)
	b.look()
	b.run(`put '1\n'; cp a a.1; put 'lost\n'`)
	b.set.Locate()
	b.run(`: >a; put '2\n'`)
	b.look()
	if got := strings.Join(b.lines[200:], " "); got != "1 2" || len(b.gaps) != 1 || !strings.Contains(b.gaps[0], "a.1") {
		t.Errorf("got %q and %q", got, b.gaps)
	}
}
