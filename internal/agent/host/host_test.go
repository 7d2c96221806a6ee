package host

import (
	"encoding/json"
	"os"
	"reflect"
	"testing"
)

func TestMain(m *testing.M) {
	// The tests may themselves run inside a host.
	os.Clearenv()
	os.Exit(m.Run())
}

func TestAHookAndTheModelsCommandsAgreeOnTheConversation(t *testing.T) {
	if got := Conversation(); got != "" {
		t.Fatalf("got %q outside any host", got)
	}
	t.Setenv("CLAUDE_CODE_SESSION_ID", "outer")
	outer := Conversation()
	codex, _ := Find("codex")
	inHook := codex.ConversationOf(Session{ID: "inner"})
	t.Setenv("CODEX_THREAD_ID", "inner")
	if inner := Conversation(); inner != inHook || inner == outer {
		t.Errorf("the hook has %q, its commands %q, and the outer host %q", inHook, inner, outer)
	}
}

func TestAVariableMovesAHostsFolder(t *testing.T) {
	gemini, _ := Find("gemini")
	t.Setenv("GEMINI_CLI_HOME", "/elsewhere")
	if got := gemini.Folder.Path("/home/me"); got != "/elsewhere/.gemini" {
		t.Error("got", got)
	}
}

func TestAProcessWhoseEnvironmentIsHiddenIsNotTakenForTheHost(t *testing.T) {
	for environment, want := range map[string]bool{
		"HOME=/x\x00":                    true,
		"HOME=/x\x00GEMINI_CLI=1\x00":    false,
		"GEMINI_CLI_HOME=/x\x00\x00\x00": true,
		"":                               false,
		"\x00\x00\x00":                   false,
	} {
		p := Process{environment: splitAtNuls([]byte(environment))}
		if got := p.startedWithout("GEMINI_CLI"); got != want {
			t.Errorf("%q: got %t", environment, got)
		}
	}
}

func TestThePluginHasTheHooksThatSetupInstalls(t *testing.T) {
	text, err := os.ReadFile("../../../scripts/claude-plugin/hooks/hooks.json")
	var plugin struct{ Hooks map[string][]Entry }
	if err == nil {
		err = json.Unmarshal(text, &plugin)
	}
	if want := claudeEntries("evt hook claude"); err != nil || !reflect.DeepEqual(plugin.Hooks, want) {
		t.Errorf("got %+v, %v; want %+v", plugin.Hooks, err, want)
	}
}
