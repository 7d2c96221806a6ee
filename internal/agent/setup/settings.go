package setup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"evt/internal/agent/host"
)

const (
	byteOrderMark = "\uFEFF"
	blankSettings = "{\n}\n"
)

// settings is a host's JSON file, whose member "hooks" has a list for each event.
type settings struct {
	root hujson.Value
	// prefix, newline and indent are how the file was saved.
	prefix, newline, indent string
}

// parseSettings takes an empty text for the blank one.
func parseSettings(text []byte, blank string) (*settings, error) {
	s := &settings{newline: "\n", indent: "  "}
	if rest, found := bytes.CutPrefix(text, []byte(byteOrderMark)); found {
		s.prefix = byteOrderMark
		text = rest
	}
	if bytes.Contains(text, []byte("\r\n")) {
		s.newline = "\r\n"
	}
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte(blank)
	}
	var err error
	s.root, err = hujson.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("it is not valid JSON (%s)", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	object, ok := s.root.Value.(*hujson.Object)
	if !ok {
		return nil, errors.New("it is not a JSON object")
	}
	if len(object.Members) > 0 && bytes.Contains(object.Members[0].Name.BeforeExtra, []byte("\n")) {
		if indent := lastLineOf(object.Members[0].Name.BeforeExtra); len(bytes.TrimSpace(indent)) == 0 {
			s.indent = string(indent)
		}
	}
	return s, nil
}

func (s *settings) bytes() []byte { return append([]byte(s.prefix), s.root.Pack()...) }

func (s *settings) lineStart(depth int) string { return s.newline + strings.Repeat(s.indent, depth) }

// memberIndex returns -1 for a missing name. Of two equal names the last counts, as in the hosts.
func memberIndex(object *hujson.Value, name string) int {
	for i, key := range slices.Backward(containerOf(object).starts) {
		if key.Value.(hujson.Literal).String() == name {
			return i
		}
	}
	return -1
}

// member returns nil unless v is an object with that name.
func member(v *hujson.Value, name string) *hujson.Value {
	if v == nil || v.Value.Kind() != '{' {
		return nil
	}
	i := memberIndex(v, name)
	if i < 0 {
		return nil
	}
	return containerOf(v).ends[i]
}

// ensure returns an object's member, which it adds as an empty object or array if it is missing.
func (s *settings) ensure(object *hujson.Value, name string, kind hujson.Kind, depth int) (*hujson.Value, error) {
	if member(object, name) == nil {
		closing := hujson.Extra(s.lineStart(depth))
		empty := hujson.Value{Value: &hujson.Array{AfterExtra: closing}}
		if kind == '{' {
			empty.Value = &hujson.Object{AfterExtra: closing}
		}
		appendItem(object, name, empty, s.lineStart(depth))
	}
	found := member(object, name)
	if found.Value.Kind() != kind {
		return nil, fmt.Errorf("its %q does not begin with %c", name, kind)
	}
	return found, nil
}

// addHook appends an entry to an event's list. It goes last, because a host may know a trusted hook by its place.
func (s *settings) addHook(event string, entry host.Entry) error {
	hooks, err := s.ensure(&s.root, "hooks", '{', 1)
	if err != nil {
		return err
	}
	list, err := s.ensure(hooks, event, '[', 2)
	if err != nil {
		return err
	}
	text, err := json.MarshalIndent(entry, strings.Repeat(s.indent, 3), s.indent)
	if err != nil {
		return err
	}
	value, err := hujson.Parse(bytes.ReplaceAll(text, []byte("\n"), []byte(s.newline)))
	if err != nil {
		return err
	}
	appendItem(list, "", value, s.lineStart(3))
	return nil
}

// removeHooks takes out the entries whose command is evt's, and returns them by event.
func (s *settings) removeHooks(isOurs func(command string) bool) map[string][]host.Entry {
	hooks := member(&s.root, "hooks")
	if hooks == nil || hooks.Value.Kind() != '{' {
		return nil
	}
	removed := map[string][]host.Entry{}
	for i := len(containerOf(hooks).ends) - 1; i >= 0; i-- {
		events := containerOf(hooks)
		entries := removeEntries(events.ends[i], isOurs)
		if len(entries) == 0 {
			continue
		}
		removed[events.starts[i].Value.(hujson.Literal).String()] = entries
		if isLeftOver(events.ends[i]) {
			removeItem(hooks, i)
		}
	}
	if len(removed) > 0 && isLeftOver(hooks) {
		removeItem(&s.root, memberIndex(&s.root, "hooks"))
	}
	return removed
}

// removeEntries also looks into groups, where the user may have put a hook beside evt's.
func removeEntries(list *hujson.Value, isOurs func(command string) bool) (removed []host.Entry) {
	if list == nil || list.Value.Kind() != '[' {
		return nil
	}
	for i := len(containerOf(list).ends) - 1; i >= 0; i-- {
		item := containerOf(list).ends[i]
		entry := decodeEntry(item)
		if isOurs(entry.Command) || isOurs(entry.Bash) {
			removed = append(removed, entry)
			removeItem(list, i)
			continue
		}
		group := member(item, "hooks")
		entry.Hooks = removeEntries(group, isOurs)
		if len(entry.Hooks) == 0 {
			continue
		}
		removed = append(removed, entry)
		if len(containerOf(group).ends) == 0 {
			removeItem(list, i)
		}
	}
	slices.Reverse(removed)
	return removed
}

// decodeEntry leaves out what has another type than evt would write.
func decodeEntry(item *hujson.Value) (entry host.Entry) {
	plain := item.Clone()
	plain.Standardize()
	_ = json.Unmarshal(plain.Pack(), &entry)
	return entry
}

// isLeftOver reports a container that is as ensure made it. A user's own "[]" is not.
func isLeftOver(v *hujson.Value) bool {
	c := containerOf(v)
	return len(c.ends) == 0 && bytes.Contains(*c.closing, []byte("\n")) && len(bytes.TrimSpace(*c.closing)) == 0
}

// withHooks returns settings in which evt's hooks are just the wanted ones, or nil if only
// the blank text is left, from which evt starts a new file.
func withHooks(text []byte, blank string, wanted map[string][]host.Entry, isOurs func(command string) bool) ([]byte, error) {
	s, err := parseSettings(text, blank)
	if err != nil {
		return nil, err
	}
	if maps.EqualFunc(s.removeHooks(isOurs), wanted, sameEntries) {
		return text, nil
	}
	for _, event := range slices.Sorted(maps.Keys(wanted)) {
		for _, entry := range wanted[event] {
			if err := s.addHook(event, entry); err != nil {
				return nil, err
			}
		}
	}
	if string(s.bytes()) == blank {
		return nil, nil
	}
	return s.bytes(), nil
}

func sameEntries(a, b []host.Entry) bool { return reflect.DeepEqual(a, b) }
