package setup

import (
	"bytes"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"evt/internal/agent/host"
)

func (s Setup) withScript(template string) rewriter {
	// A string cannot fail to be marshalled.
	program, _ := json.Marshal(s.Program)
	script := strings.Replace(template, host.ProgramPlaceholder, string(program), 1)
	return func(old []byte) ([]byte, error) {
		if len(old) > 0 && !isScript(template, old) {
			return nil, errors.New("evt setup did not write it")
		}
		return []byte(script), nil
	}
}

func withoutScript(template string) rewriter {
	return func(old []byte) ([]byte, error) {
		if isScript(template, old) {
			return nil, nil
		}
		return old, nil
	}
}

// isScript knows the script of any release by its first line.
func isScript(template string, text []byte) bool {
	firstLine, _, _ := strings.Cut(template, "\n")
	return bytes.HasPrefix(text, []byte(firstLine))
}

func (s Setup) installView(h host.Host) []Change {
	if h.Hook.ViewScript == "" {
		return nil
	}
	folder := h.Folder.Path(s.Home)
	script := edit(filepath.Join(folder, h.Hook.ViewFile), s.withScript(h.Hook.ViewScript))
	if script.Err != nil {
		return []Change{script}
	}
	return []Change{script, edit(filepath.Join(folder, h.Hook.ViewSettings), listsPlugin("./"+h.Hook.ViewFile, true))}
}

func (s Setup) removeView(h host.Host) []Change {
	if h.Hook.ViewScript == "" {
		return nil
	}
	folder := h.Folder.Path(s.Home)
	return []Change{
		edit(filepath.Join(folder, h.Hook.ViewSettings), listsPlugin("./"+h.Hook.ViewFile, false)),
		edit(filepath.Join(folder, h.Hook.ViewFile), withoutScript(h.Hook.ViewScript)),
	}
}

// listsPlugin puts a path into the settings' list "plugin", or takes it out.
func listsPlugin(path string, wanted bool) rewriter {
	const name = "plugin"
	return func(old []byte) ([]byte, error) {
		s, err := parseSettings(old, blankSettings)
		if err != nil {
			return nil, err
		}
		list, err := s.ensure(&s.root, name, '[', 1)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(containerOf(list).ends, func(item *hujson.Value) bool {
			text, isLiteral := item.Value.(hujson.Literal)
			return isLiteral && text.String() == path
		})
		if isListed := i >= 0; isListed == wanted {
			return old, nil
		}
		if wanted {
			appendItem(list, "", hujson.Value{Value: hujson.String(path)}, s.lineStart(2))
			return s.bytes(), nil
		}
		removeItem(list, i)
		if isLeftOver(list) {
			removeItem(&s.root, memberIndex(&s.root, name))
		}
		if string(s.bytes()) == blankSettings {
			return nil, nil
		}
		return s.bytes(), nil
	}
}
