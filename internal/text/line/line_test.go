package line

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// split feeds input to s in reads whose sizes come from size.
func split(s *Splitter, input []byte, size func() int) string {
	var out []byte
	for len(input) > 0 {
		n := copy(s.Space(), input[:min(size(), len(input))])
		out = append(out, s.Take(n)...)
		input = input[n:]
	}
	return string(append(out, s.Flush()...))
}

func every(n int) func() int { return func() int { return n } }

func utf16Of(t *testing.T, order unicode.Endianness, text string) string {
	t.Helper()
	encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestLinesAsPeopleSaveThem(t *testing.T) {
	for name, c := range map[string]struct{ in, want string }{
		"no final newline": {"a\nb", "a\nb\n"},
		"CRLF":             {"a\r\n\r\nb\r\n", "a\n\nb\n"},
		"progress bar":     {"10%\r20%\rdone\n", "10%\n20%\ndone\n"},
		"spinner":          {"⠙\x1b[1G\x1b[0Kdone\n", "⠙\ndone\n"},
		"colour":           {"\x1b[1;31mER\x1b[0mROR\x1b(B\x1b[m\n", "ERROR\n"},
		"hyperlink":        {"\x1b]8;;http://x\x1b\\link\x1b]8;;\a!\n", "link!\n"},
		"unclosed OSC":     {"\x1b]ERROR\nnext\n", "ERROR\nnext\n"},
		"controls":         {"a\x00b\x7f\tc\u009b\u00b5\n", "ab\tc\u00b5\n"},
		"invalid UTF-8":    {"\xffERROR\xc2\n", "\xffERROR\xc2\n"},
		"UTF-8 mark":       {"\ufeffERROR\n", "ERROR\n"},
		"UTF-16 little":    {utf16Of(t, unicode.LittleEndian, "é😀\r\nb"), "é😀\nb\n"},
		"UTF-16 big":       {utf16Of(t, unicode.BigEndian, "\u0a0a\nb\n"), "\u0a0a\nb\n"},
		"one byte":         {"a", "a\n"},
	} {
		for _, size := range []int{1, 2, 3, 7, BlockSize} {
			if got := split(NewSplitter(), []byte(c.in), every(size)); got != c.want {
				t.Errorf("%s in reads of %d: got %q, want %q", name, size, got, c.want)
			}
		}
	}
}

func TestMarkOfAJobHidesNoLaterOutput(t *testing.T) {
	for _, first := range []string{"a\n", "\ufeffa\n", utf16Of(t, unicode.LittleEndian, "a\n"), utf16Of(t, unicode.BigEndian, "a\n")} {
		for _, size := range []int{1, 2, 3, BlockSize} {
			if got := split(NewJobSplitter(), []byte(first+"FATAL é\n"), every(size)); got != "a\nFATAL é\n" {
				t.Errorf("%q in reads of %d: got %q", first, size, got)
			}
		}
	}
}

func TestShortFirstLineIsNotHeldBack(t *testing.T) {
	s := NewSplitter()
	if got := string(s.Take(copy(s.Space(), "a\n"))); got != "a\n" {
		t.Errorf("got %q", got)
	}
}

func TestHeldCountsStreamBytes(t *testing.T) {
	for input, want := range map[string]int{
		"a\n\x1b[0mb": 5,
		"\ufeffa\né":  2,
		"\xff\xfe":    2,
		"a\r":         0,
		utf16Of(t, unicode.LittleEndian, "a\né😀") + "x": 7,
	} {
		s := NewSplitter()
		s.Take(copy(s.Space(), input))
		if got := s.Held(); got != want {
			t.Errorf("%q: held %d, want %d", input, got, want)
		}
	}
}

func TestResumeKeepsTheEncoding(t *testing.T) {
	file := []byte(utf16Of(t, unicode.LittleEndian, "a\nsecond\n"))
	s := NewSplitter()
	s.Resume(file)
	if got := split(s, file[6:], every(3)); got != "second\n" {
		t.Errorf("got %q", got)
	}
}

func TestOverlongLineIsCutBetweenCharacters(t *testing.T) {
	input := "12345678\n1234567é12345678abc\n"
	for size := 1; size <= 4; size++ {
		got := split(&Splitter{readSize: 4, maxLength: 8, decoder: new(decoder)}, []byte(input), every(size))
		if want := "12345678\n1234567\né123456\n78abc\n"; got != want {
			t.Errorf("reads of %d: got %q, want %q", size, got, want)
		}
	}
}

func TestReadingAllocatesNothing(t *testing.T) {
	s := NewSplitter()
	input := bytes.Repeat([]byte("\x1b[32mok\x1b[0m line\r\n"), 1000)
	read := func() { s.Take(copy(s.Space(), input)) }
	read()
	if allocs := testing.AllocsPerRun(20, read); allocs != 0 {
		t.Errorf("%v allocations a block", allocs)
	}
}

var (
	lineEnd = regexp.MustCompile(`\r\n?`)
	debris  = regexp.MustCompile(`\x1b\[[ -?]*[@-~]?|\x1b[\]PX^_][^\a\x1b\n]*(\a|\x1b\\)|\x1b[ -/]*[0-~]?|[\x00-\x08\x0b-\x1f\x7f-\x{9f}]`)
)

// slowClean states the rules in the plainest way.
func slowClean(input []byte) string {
	text := lineEnd.ReplaceAllString(string(input), "\n")
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return debris.ReplaceAllStringFunc(text, func(found string) string {
		return map[string]string{"\x1b[G": "\n", "\x1b[0G": "\n", "\x1b[1G": "\n"}[found]
	})
}

func checkAgainstSlow(t *testing.T, input []byte, size func() int) {
	t.Helper()
	input = append([]byte("no mark "), input...)
	if got, want := split(NewSplitter(), input, size), slowClean(input); got != want {
		t.Fatalf("%q:\n got %q\nwant %q", input, got, want)
	}
	words := len(input) / stride
	fast, portable := make([]uint64, words), make([]uint64, words)
	if markWords(input[:words*stride], fast) != markWordsPortable(input, portable) || !slices.Equal(fast, portable) {
		t.Fatalf("%q: marks %x, portable %x", input, fast, portable)
	}
}

func TestAgreesWithSlowCleaner(t *testing.T) {
	parts := []string{
		"\x1b", "[", "]", "\\", "31;1", "m", "\a", "\r", "\n", "\r\n", "\x00", "\t", "\x7f", "\xc2", "\x85", "\xa0",
		"é", "(", "G", "\x1b[1G", "\x1b[G", "\x1b[12G", "P", " ", "\x1b[0m", strings.Repeat("plain text ", 4),
	}
	random := rand.New(rand.NewPCG(1, 2))
	// The vector code goes on only while it meets nothing but these.
	common := []string{"\x1b[0m", "\x1b[38;5;196m", "\x1b[K", "\x1b[" + strings.Repeat("1;", 40) + "m", "\r\n", "\n", "[", "12", "m", "é", "text "}
	for round := range 3000 {
		var input []byte
		for range random.IntN(120) {
			if round%2 == 0 || random.IntN(100) == 0 {
				input = append(input, parts[random.IntN(len(parts))]...)
			} else {
				input = append(input, common[random.IntN(len(common))]...)
			}
		}
		limit := 1 + random.IntN(1+round)
		checkAgainstSlow(t, input, func() int { return 1 + random.IntN(limit) })
	}
}

func TestEveryByteAtEveryPlaceOfAPlainBlock(t *testing.T) {
	for b := range 256 {
		for at := 130; at < 270; at += 3 {
			input := bytes.Repeat([]byte("plain\ttext\n"), 40)
			input[at] = byte(b)
			if got, want := string(new(cleaner).clean(input)), slowClean(input); got != want {
				t.Fatalf("byte %#x at %d: got %q", b, at, got)
			}
		}
	}
}

func FuzzCleaner(f *testing.F) {
	f.Add([]byte("\x1b[31ma\x1b]0;t\a\r\nb\xc2\x85"), uint8(3))
	f.Add(bytes.Repeat([]byte("\x1b[1;32mINFO\x1b[0m a coloured line\r\n"), 8), uint8(200))
	f.Fuzz(func(t *testing.T, input []byte, size uint8) { checkAgainstSlow(t, input, every(int(size)*int(size)+1)) })
}

func TestOnlyGoingBackIsARedraw(t *testing.T) {
	t.Parallel()
	for raw, want := range map[string]bool{
		"":                           false,
		"a\nb\r\n":                   false,
		"\x1b[1;32mok\x1b[0m\x1b[2K": false,
		"cut short \x1b[12":          false,
		"a\r\n30%\r":                 true,
		"\r30%\r\n":                  true,
		"|\b/":                       true,
		"\x1b[0mok\x1b[2A":           true,
		"\x1b[\x1b[1;1H":             true,
	} {
		if got := Redraws([]byte(raw)); got != want {
			t.Errorf("%q: got %v", raw, got)
		}
	}
}
