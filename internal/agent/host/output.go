package host

import (
	"encoding/json"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"
)

// An Output is all that a command printed, of which the host gives the model less.
type Output struct {
	// File has it, or else Text.
	File, Text string
	Failed     bool
	// EndShown says that the model gets its last lines.
	EndShown bool
	// UntoldExit is its exit code, if the model is not given that.
	UntoldExit int
}

// claudeUnseen reads the notice that a background command has ended, which shows none of its output.
func claudeUnseen(prompt string, _ json.RawMessage) *Output {
	if !strings.HasPrefix(prompt, "<task-notification>") || !strings.Contains(prompt, "<summary>Background command") {
		return nil
	}
	file := element(prompt, "output-file")
	if filepath.Ext(file) != ".output" {
		return nil
	}
	return &Output{File: file, Failed: element(prompt, "status") == "failed"}
}

func element(text, name string) string {
	_, rest, _ := strings.Cut(text, "<"+name+">")
	content, _, _ := strings.Cut(rest, "</"+name+">")
	return content
}

// geminiShown is how many characters of a tool's result Gemini CLI shows.
const geminiShown = 40_000

// geminiUnseen reads "Output: …", after which Gemini CLI names an exit code that is not 0, and the process group.
func geminiUnseen(_ string, response json.RawMessage) *Output {
	var result struct{ LLMContent string }
	if len(response) <= geminiShown || json.Unmarshal(response, &result) != nil || utf8.RuneCountInString(result.LLMContent) <= geminiShown {
		return nil
	}
	_, text, _ := strings.Cut(result.LLMContent, "Output: ")
	text, _ = cutLast(text, "\nProcess Group PGID: ")
	printed, code := cutLast(text, "\nExit Code: ")
	if exit, _ := strconv.Atoi(firstLine(code)); exit != 0 {
		return &Output{Text: printed, Failed: true, EndShown: true}
	}
	return &Output{Text: text, EndShown: true}
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

func cutLast(text, separator string) (before, after string) {
	i := strings.LastIndex(text, separator)
	if i < 0 {
		return text, ""
	}
	return text[:i], text[i+len(separator):]
}

// opencodeUnseen reads what evt's plugin sends for a result that was cut.
func opencodeUnseen(_ string, response json.RawMessage) *Output {
	var result struct {
		Exit       int
		OutputPath string
	}
	if json.Unmarshal(response, &result) != nil || result.OutputPath == "" {
		return nil
	}
	return &Output{File: result.OutputPath, Failed: result.Exit != 0, EndShown: true, UntoldExit: result.Exit}
}
