package unpack

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

const sample = "one\nKeyError: 1\n"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func packed(text string, newWriter func(io.Writer) io.WriteCloser) string {
	var out bytes.Buffer
	w := newWriter(&out)
	must(io.WriteString(w, text))
	must(0, w.Close())
	return out.String()
}

func gzipped(text string) string {
	return packed(text, func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) })
}

func compressedSamples() map[string]string {
	return map[string]string{
		"gzip":  gzipped(sample),
		"zstd":  packed(sample, func(w io.Writer) io.WriteCloser { return must(zstd.NewWriter(w)) }),
		"xz":    packed(sample, func(w io.Writer) io.WriteCloser { return must(xz.NewWriter(w)) }),
		"bzip2": string(must(base64.StdEncoding.DecodeString("QlpoOTFBWSZTWagwybYAAAVdgAAQQAAgEAIIAgGQICAAMQDTTQQNAyYKorCULmEvF3JFOFCQqDDJtg=="))),
	}
}

func read(input string) (string, error) {
	r, err := Text(strings.NewReader(input))
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(r)
	return string(text), err
}

func TestCompressedTextIsReadByItsContent(t *testing.T) {
	t.Parallel()
	for name, data := range compressedSamples() {
		for input, want := range map[string]string{data: sample, data + data: sample + sample, gzipped(data): sample} {
			if got, err := read(input); got != want || err != nil {
				t.Errorf("%s: got %q, %v", name, got, err)
			}
		}
	}
}

func TestCutOrDamagedDataIsAnErrorThatNamesItsFormat(t *testing.T) {
	t.Parallel()
	for name, data := range compressedSamples() {
		for size := 6; size < len(data); size++ {
			if _, err := read(data[:size]); err == nil || !strings.Contains(err.Error(), name) {
				t.Errorf("%s, cut to %d of %d bytes: %v", name, size, len(data), err)
			}
		}
		damaged := []byte(data)
		damaged[len(data)/2] ^= 0x55
		if _, err := read(string(damaged)); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s, damaged: %v", name, err)
		}
	}
}

func TestOtherBinaryDataIsRefusedByName(t *testing.T) {
	t.Parallel()
	var zipFile, tarFile bytes.Buffer
	zipper := zip.NewWriter(&zipFile)
	must(io.WriteString(must(zipper.Create("a.log")), sample))
	must(0, zipper.Close())
	must(0, tar.NewWriter(&tarFile).WriteHeader(&tar.Header{Name: "a.log"}))
	random := make([]byte, 10_000)
	must(rand.NewChaCha8([32]byte{}).Read(random))
	for input, want := range map[string]string{
		zipFile.String():             "a zip archive",
		gzipped(tarFile.String()):    "a tar archive",
		string(random):               "binary data",
		gzipped(string(random)):      "binary data",
		strings.Repeat("\x00", 9000): "only zero bytes",
	} {
		_, err := read(input)
		if refusal, ok := errors.AsType[*NotTextError](err); !ok || refusal.What != want {
			t.Errorf("want %s, got %v", want, err)
		}
	}
}

func TestOddTextIsText(t *testing.T) {
	t.Parallel()
	hole := strings.Repeat("\x00", 9000)
	for _, input := range []string{"", "BZh is no archive\n", "\x1b[31mred\x1b[0m\a\b\r\n", "\xff\xfea\x00\n\x00", "caf\xe9\n", "one\n" + hole + "two\n", hole + sample} {
		if got, err := read(input); got != strings.TrimLeft(input, "\x00") || err != nil {
			t.Errorf("%.20q: got %.20q, %v", input, got, err)
		}
	}
}
