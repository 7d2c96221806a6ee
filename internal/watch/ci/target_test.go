package ci

import (
	"strings"
	"testing"
)

func TestURLs(t *testing.T) {
	for arg, want := range map[string]target{
		"/pull/7":                        {name: "shop 7", pull: 7},
		"/pull/7/checks?check_run_id=3":  {name: "shop 7", pull: 7},
		"/pull/7#issuecomment-1":         {name: "shop 7", pull: 7},
		"/actions/runs/12345678901":      {name: "shop 12345678901", run: 12345678901},
		"/actions/runs/12/job/34#step:5": {name: "shop 12", run: 12},
		"/commit/" + ours:                {name: "shop a1a1a1a", sha: ours},
		"/tree/fix/%2312":                {name: "shop fix/#12", branch: "fix/#12"},
		".git":                           {name: "shop"},
		"/":                              {name: "shop"},
	} {
		want.host = "git.example.com"
		want.repo = shop
		if got, err := targetOfURL("https://git.example.com/acme/shop" + arg); got != want || err != nil {
			t.Errorf("%s: got %+v, %v", arg, got, err)
		}
	}
	for _, path := range []string{"", "/acme", "/acme/shop/issues/7", "/acme/shop/pull/0", "/acme/shop/pull/x", "/acme/shop/commit/main", "/acme/shop/tree/../x", "/%"} {
		if got, err := targetOfURL("https://me:hunter2@git.example.com" + path); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %+v, %v", path, got, err)
		}
	}
}

func TestRepositoryOfARemote(t *testing.T) {
	for address, want := range map[string]string{
		"https://github.com/acme/shop.git":           shop,
		"https://me:token@github.com/acme/shop/":     shop,
		"git@github.com:acme/shop.js.git":            "acme/shop.js",
		"work:acme/shop":                             shop,
		"ssh://git@ssh.github.com:443/acme/shop.git": shop,
		"/srv/shop.git":                              "",
		"file:///srv/shop.git":                       "",
		"../shop":                                    "",
		"origin":                                     "",
	} {
		if got := repositoryIn(address); got != want {
			t.Errorf("%s: got %q", address, got)
		}
	}
}
