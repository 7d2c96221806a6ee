//go:build realtools

package tests

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// A call is a tool call, with its arguments as JSON. The zero call ends the turn.
type call struct{ tool, arguments string }

// apiError is the answer of a service that is down.
var apiError = call{tool: "no tool"}

// A step answers one request of the conversation.
type step func(request string) call

var sideRequest = regexp.MustCompile(`Write an ultra-short dashboard line|\[SUGGESTION MODE|Generate a concise, single-line task title`)

// A host lists a skill with its description, or its file.
var skillListing = regexp.MustCompile(`Wait for long work|evt/SKILL\.md`)

func say(c call) step { return func(string) call { return c } }

const secondPrompt = "Be the second."

// A parent's conversation has both prompts.
var firstPrompt = regexp.MustCompile(`"Go\.("|\\n)`)

// model is a scripted language model that speaks the four APIs of the hosts.
type model struct {
	mu     sync.Mutex
	script []step
	// idle answers once the script is used up.
	idle     step
	requests []string
	// knowsSkill says that a request has listed the skill, which hosts do in various places.
	knowsSkill atomic.Bool
	// second answers the conversation that began with secondPrompt.
	second *model
}

func jsonText(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func (m *model) seen() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.requests
}

// answer records a request of the conversation, and takes its step.
func (m *model) answer(request string) (id int, next step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, request)
	if id = len(m.requests); id <= len(m.script) {
		return id, m.script[id-1]
	}
	return id, m.idle
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Stream                           bool
		Tools, Messages, Input, Contents []json.RawMessage
	}
	body, _ := io.ReadAll(r.Body)
	_ = json.Unmarshal(body, &request)
	if skillListing.Match(body) {
		m.knowsSkill.Store(true)
	}
	id, reply := 0, call{}
	hasTools := len(request.Tools) > 1
	var conversation strings.Builder
	for _, message := range slices.Concat(request.Messages, request.Input, request.Contents) {
		if bytes.Contains(message, []byte(`"type":"additional_tools"`)) {
			// That is where Codex's default model gets them.
			hasTools = true
			continue
		}
		conversation.Write(message)
	}
	if r.URL.Path == geminiPath {
		// All its tools are one entry.
		hasTools = len(request.Tools) > 0
		request.Stream = true
	}
	// Hosts also ask for titles, summaries and suggestions, in which no tool is to be used.
	if hasTools && request.Stream && !sideRequest.MatchString(conversation.String()) {
		if strings.Contains(conversation.String(), secondPrompt) && !firstPrompt.MatchString(conversation.String()) {
			m = m.second
		}
		var next step
		id, next = m.answer(conversation.String())
		reply = next(conversation.String())
	}
	events := map[string]func(int, call) []string{
		"/v1/messages": messagesEvents, "/v1/responses": responsesEvents, "/v1/chat/completions": chatEvents, geminiPath: geminiEvents,
	}[r.URL.Path]
	switch {
	case r.URL.Path == "/v1/models":
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"object":"list","data":[{"id":"mock","object":"model"}]}`)
	case reply == apiError:
		http.Error(w, `{"type":"error","error":{"type":"invalid_request_error","message":"the service is down"}}`, http.StatusBadRequest)
	case events == nil || !request.Stream:
		http.NotFound(w, r)
	default:
		w.Header().Set("Content-Type", "text/event-stream")
		for _, data := range events(id, reply) {
			var event struct{ Type string }
			if _ = json.Unmarshal([]byte(data), &event); event.Type != "" {
				fmt.Fprintf(w, "event: %s\n", event.Type)
			}
			fmt.Fprintf(w, "data: %s\n\n", data)
		}
	}
}

func messagesEvents(id int, c call) []string {
	block, delta, reason := `{"type":"text","text":""}`, `{"type":"text_delta","text":"Noted."}`, "end_turn"
	if c.tool != "" {
		block = fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d","name":%q,"input":{}}`, id, c.tool)
		delta, reason = `{"type":"input_json_delta","partial_json":`+jsonText(c.arguments)+`}`, "tool_use"
	}
	return []string{
		fmt.Sprintf(`{"type":"message_start","message":{"id":"msg_%d","type":"message","role":"assistant","model":"mock","content":[],"usage":{"input_tokens":1,"output_tokens":1}}}`, id),
		`{"type":"content_block_start","index":0,"content_block":` + block + `}`,
		`{"type":"content_block_delta","index":0,"delta":` + delta + `}`,
		`{"type":"content_block_stop","index":0}`,
		`{"type":"message_delta","delta":{"stop_reason":"` + reason + `"},"usage":{"output_tokens":1}}`,
		`{"type":"message_stop"}`,
	}
}

func responsesEvents(id int, c call) []string {
	item := `{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Noted."}]}`
	if namespace, name, found := strings.Cut(c.tool, "."); found {
		item = fmt.Sprintf(`{"type":"function_call","call_id":"call_%d","namespace":%q,"name":%q,"arguments":%s}`, id, namespace, name, jsonText(c.arguments))
	} else if c.tool != "" {
		item = fmt.Sprintf(`{"type":"custom_tool_call","call_id":"call_%d","name":%q,"input":%s}`, id, c.tool, jsonText(c.arguments))
	}
	response := fmt.Sprintf(`"response":{"id":"resp_%d"}}`, id)
	return []string{`{"type":"response.created",` + response, `{"type":"response.output_item.done","item":` + item + `}`, `{"type":"response.completed",` + response}
}

func chatEvents(id int, c call) []string {
	delta, reason := `"content":"Noted."`, "stop"
	if c.tool != "" {
		delta = fmt.Sprintf(`"tool_calls":[{"index":0,"id":"call_%d","type":"function","function":{"name":%q,"arguments":%s}}]`, id, c.tool, jsonText(c.arguments))
		reason = "tool_calls"
	}
	chunk := fmt.Sprintf(`{"id":"chat_%d","object":"chat.completion.chunk","created":1,"model":"mock","choices":[{"index":0,`, id)
	return []string{
		chunk + `"delta":{"role":"assistant",` + delta + `},"finish_reason":null}]}`,
		chunk + `"delta":{},"finish_reason":"` + reason + `"}],"usage":{"prompt_tokens":1,"completion_tokens":1,"total_tokens":2}}`,
		"[DONE]",
	}
}

const geminiPath = "/v1beta/models/gemini-2.5-flash:streamGenerateContent"

func geminiEvents(_ int, c call) []string {
	part := `{"text":"Noted."}`
	if c.tool != "" {
		part = fmt.Sprintf(`{"functionCall":{"name":%q,"args":%s}}`, c.tool, c.arguments)
	}
	return []string{`{"candidates":[{"content":{"role":"model","parts":[` + part + `]},"finishReason":"STOP"}],` +
		`"usageMetadata":{"promptTokenCount":1,"candidatesTokenCount":1,"totalTokenCount":2}}`}
}

func (m *model) setIdle(idle step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.idle = idle
}
