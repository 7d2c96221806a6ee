package hook

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"evt/internal/agent/host"
)

const (
	// eventBytes holds one event of a watch.
	eventBytes = 3000
	// explainPatience is how long the model is kept waiting for the cause in a huge log.
	explainPatience = 20 * time.Second
)

// unseenCause returns what the model would go and look up in a command's output that its host has cut or left out.
func (h *hook) unseenCause() string {
	if h.host.Hook.Unseen == nil {
		return ""
	}
	output := h.host.Hook.Unseen(h.input.Prompt, h.input.ToolResponse)
	if output == nil {
		return ""
	}
	if !output.EndShown {
		if verdict := lastVerdict(output.File); verdict != "" {
			return verdict
		}
	}
	if !output.Failed {
		return ""
	}
	cause, isTrouble := explain(output)
	if cause == "" || !isTrouble && output.EndShown {
		return ""
	}
	if output.UntoldExit != 0 {
		return fmt.Sprintf("The command exited with %d. From its whole output:\n%s", output.UntoldExit, cause)
	}
	return "The command failed. From its whole output:\n" + cause
}

// explain runs evt why, which gives the last lines if it finds no trouble.
func explain(output *host.Output) (cause string, isTrouble bool) {
	program, err := os.Executable()
	if err != nil {
		return "", false
	}
	ctx, cancel := context.WithTimeout(context.Background(), explainPatience)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "why")
	cmd.Stdin = strings.NewReader(output.Text)
	if output.File != "" {
		cmd.Args = append(cmd.Args, "--", output.File)
	}
	text, err := cmd.Output()
	if err != nil && cmd.ProcessState.ExitCode() != 1 {
		return "", false
	}
	return string(text), err == nil
}

// lastVerdict returns the end of a command's output, if that has a verdict of evt's.
func lastVerdict(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	_, err = file.Seek(-eventBytes, io.SeekEnd)
	isCut := err == nil
	tail, _ := io.ReadAll(io.LimitReader(file, eventBytes))
	lines := strings.Split(string(tail), "\n")
	if isCut {
		lines = lines[1:]
	}
	// Its time tells a verdict from another program's line, such as ninja's "FAILED: main.o".
	verdict := regexp.MustCompile(`^[A-Z]+: .* \((after \d[^)]*|[^(]*\d\w+ ago)\)(;|$)`)
	for i, line := range slices.Backward(lines) {
		if verdict.MatchString(line) {
			return strings.Join(lines[:i+1], "\n")
		}
	}
	return ""
}
