package remote

import (
	"slices"
	"strings"
	"testing"
)

func TestLinkOfSeveralWordsIsACommand(t *testing.T) {
	for text, want := range map[string][]string{
		"docker exec -i box":            {"docker", "exec", "-i", "box"},
		"  rsh\tgpu1  sudo -u ml ":      {"rsh", "gpu1", "sudo", "-u", "ml"},
		`rsh -i 'my key' -o "A=b c" h`:  {"rsh", "-i", "my key", "-o", "A=b c", "h"},
		`rsh a\ b '' "x\"y\z" 'p\q;|'`:  {"rsh", "a b", "", `x"y\z`, `p\q;|`},
		"kubectl exec -i $POD ~/* -- x": {"kubectl", "exec", "-i", "$POD", "~/*", "--", "x"},
	} {
		link, err := ParseLink(text)
		if err != nil || !slices.Equal(link.Argv, want) {
			t.Errorf("%s: got %q, %v", text, link.Argv, err)
		}
	}
}

func TestLinkOfOneWordIsAnSSHHost(t *testing.T) {
	for _, host := range []string{"gpu1", "ml@gpu-1.example.com", "ssh://ml@[::1]:2222"} {
		link, err := ParseLink(host)
		if err != nil {
			t.Fatal(err)
		}
		if link.Argv[0] != "ssh" || link.Argv[len(link.Argv)-1] != host || !slices.Contains(link.Argv, "BatchMode=yes") {
			t.Errorf("%s: got %q", host, link.Argv)
		}
	}
}

func TestBadLinksAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"":                "empty",
		"''":              "empty",
		"-oProxyCommand=": "cannot start with -",
		"'-p' 22 gpu1":    "cannot start with -",
		"gpu$(id)":        "not a host's name",
		"'gpu 1'":         "not a host's name",
		"ssh gpu1 | cat":  "runs no shell",
		"ssh 'gpu1":       "not closed",
	} {
		if _, err := ParseLink(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want %q, got %v", text, want, err)
		}
	}
}

func TestSSHIsAGuestUnlessTheLinkItselfForwardsAPort(t *testing.T) {
	for text, clears := range map[string]bool{
		"gpu1":                               true,
		"/usr/bin/ssh gpu1 docker exec -i c": true,
		"ssh -L6006:localhost:6006 gpu1":     false,
		"ssh -o 'DynamicForward 1080' gpu1":  false,
	} {
		link, err := ParseLink(text)
		if err != nil || !slices.Contains(link.Argv, "ControlMaster=no") || slices.Contains(link.Argv, "ClearAllForwardings=yes") != clears {
			t.Errorf("%s: got %q, %v", text, link.Argv, err)
		}
	}
}
