package screen

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"evt/internal/text/line"
)

func render(input io.Reader) string {
	var lines Lines
	var out strings.Builder
	splitter := line.NewSplitter()
	_ = line.Drain(input, splitter, func(text line.Text) bool {
		lines.Add(text, func(l []byte) { out.WriteString(string(l) + "\n") })
		return true
	})
	return out.String() + string(lines.Current(splitter.Unfinished()))
}

func TestLastFrameIsKept(t *testing.T) {
	for raw, want := range map[string]string{
		"a\n\nb\n":                              "a\n\nb\n",
		"\x1b[31ma\x1b[0m\r\n\r\nb\r\n":         "a\n\nb\n",
		"a\n\r 1%\r50%\r100%\nb\n":              "a\n100%\nb\n",
		"a\n 1%\r50%\r":                         "a\n50%",
		"\r 1%\r50%":                            "50%",
		"1%\r\r\nb\n":                           "1%\nb\n",
		"⠙\x1b[1G\x1b[0Kready\n":                "ready\n",
		"\n\r1%\x1b[A\n\r2%\x1b[A\r\n\r3%\nb\n": "\n3%\nb\n",
		"\xff\xfea\x00\r\x00b\x00\n\x00":        "b\n",
	} {
		for _, input := range []io.Reader{strings.NewReader(raw), iotest.OneByteReader(strings.NewReader(raw))} {
			if got := render(input); got != want {
				t.Errorf("%q: got %q, want %q", raw, got, want)
			}
		}
	}
}
