package spell

import "testing"

func TestOneSlipApart(t *testing.T) {
	for word, want := range map[string]bool{
		"wait": true, "wit": true, "waait": true, "wail": true, "wiat": true, "bait": true,
		"wa": false, "tiaw": false, "walk": false, "waiter": false, "": false,
	} {
		if OneSlipApart(word, "wait") != want || OneSlipApart("wait", word) != want {
			t.Errorf("%q and wait: want %v", word, want)
		}
	}
}
