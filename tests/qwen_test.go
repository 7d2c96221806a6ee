package tests

import (
	"io"
	"strings"
	"testing"
)

func TestQwenGetsEachEventAsOneLine(t *testing.T) {
	b := newBox(t)
	b.env = append(b.env, "QWEN_CODE=1")
	args := []string{"run", "--match", "ERROR", "--window", "1m", "sh", "-c", "seq -f 'ERROR %0100g' 200; echo 'KeyError: 1'; exit 7"}
	b.run(args...).is("FAILED", 1).lacks("⏎")

	reader, writer := b.socketPair()
	defer reader.Close()
	cmd := b.command(evt, args...)
	cmd.Stdout = writer
	b.launch(cmd)
	b.must(writer.Close())
	text, err := io.ReadAll(reader)
	b.must(err)
	lines := strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
	last := lines[len(lines)-1]
	if len(lines) > 2 || len(lines[0]) > 2000 || len(last) > 2000 || !strings.HasPrefix(last, "FAILED: exit 7") || !strings.Contains(last, " ⏎ KeyError: 1") {
		t.Errorf("got:\n%s", text)
	}
}
