package spell

import (
	"os/exec"
	"testing"
	"time"
)

func TestDurationsAreBrief(t *testing.T) {
	t.Parallel()
	for d, want := range map[time.Duration]string{
		-time.Second:                "0s",
		430 * time.Millisecond:      "0.4s",
		290 * time.Second:           "4m50s",
		10 * time.Minute:            "10m",
		2*time.Hour + 5*time.Minute: "2h5m",
		3 * time.Hour:               "3h",
		72 * time.Hour:              "3 days",
	} {
		if got := Duration(d); got != want {
			t.Errorf("%v is %q, want %q", d, got, want)
		}
	}
}

func TestShellWordStaysOneWordOfText(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"", "a.log", "two words", "it's", "$HOME", "*", "a\nb", "`id`;", "~"} {
		out, err := exec.Command("sh", "-c", "printf '<%s>' "+ShellWord(text)).Output()
		if err != nil || string(out) != "<"+text+">" {
			t.Errorf("%q came back as %q, %v", text, out, err)
		}
	}
}
