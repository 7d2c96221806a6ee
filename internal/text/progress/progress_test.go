package progress

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"
)

var start = time.Unix(1e9, 0)

func TestNewestCount(t *testing.T) {
	for tail, want := range map[string]string{
		" 45%|████▌     | 45/100 [00:09<02:00,  5.00it/s]":                    "45%, 2m left",
		"get:  10%|█  | 1.2M/12.0M [00:09<1:02:00, 5MB/s]":                    "10%, 1h2m left",
		"  0%|          | 0/100 [00:00<?, ?it/s]":                             "0%",
		"Epoch 3:  45%|████▌     | 45/100 [00:09<02:00,  5.00it/s]":           "epoch 3: 45%",
		"run 1/5:  45%|████▌     | 45/100 [00:09<02:00,  5.00it/s]":           "1/5: 45%",
		"Epoch 1/10\n 32/500 [>....] - ETA: 12s - loss: 0.3":                  "epoch 1/10",
		"100%|██| 9/9 [00:01<00:00]\n 32/500 [>....] - ETA: 12s":              "32/500, 12s left",
		"Epoch 1/30:  45%|████▌     | 45/100 [00:09<02:00,  5.00it/s]":        "epoch 1/30",
		"Epoch 1 of 30\n 45%|████▌     | 45/100 [00:09<02:00,  5.00it/s]":     "epoch 1/30",
		"Epochs:   3%|▎ | 1/30 [00:09<04:21]\n 45%|█▌ | 45/100 [00:09<02:00]": "epoch 1/30",
		"Epochs:   3%|▎ | 1/30 [00:09<04:21]":                                 "epoch 1/30, 4m21s left",
		"Fold [2/5], Step [100/600], Loss: 0.3":                               "fold 2/5",
		"Epoch 30/30\n 99/100 [=>]\n 2/100 [>.]":                              "epoch 30/30",
		"stage 2/2\nupload  45%|█▌ | 45/100 [00:09<02:00]":                    "45%, 2m left",
		"1/5 workers are up\n 45%|█▌ | 45/100 [00:09<02:00]":                  "45%",
		"  3%|▎ | 1/30 [00:09<04:21]\n 45%|█▌ | 45/100 [00:09<02:00]":         "1/30: 45%",
		"3 of 4 disks are fine":                                               "",
		"[3/10] Building C object a.o\nwarning: unused":                       "3/10",
		"tests/test_a.py ....   [ 45%]":                                       "45%",
		"Epoch 3/10 accuracy 93%":                                             "epoch 3/10",
		"Receiving objects:  12% (120/1000), 1 MiB":                           "120/1000",
		"2027/01/02 10:00:00 GET /a/1/2 HTTP/1.1 from 10.0.0.0/24":            "",
		"01/02 12/31/2027 acc=93% cpu 250% a%20b 50%off 7/3":                  "",
		"[3/10] Building\n" + strings.Repeat("serving\n", tailLines) + "x":    "",
	} {
		if got := new(Tracker).Observe([]byte(tail+"\n"), start).Describe(start); got != want {
			t.Errorf("%q: got %q, want %q", tail, got, want)
		}
	}
}

// play shows one frame after each pause, and returns the last progress and its time.
func play(frames int, frame func(i int) (text string, pause time.Duration)) (p Progress, now time.Time) {
	var tracker Tracker
	now = start
	for i := 1; i <= frames; i++ {
		text, pause := frame(i)
		now = now.Add(pause)
		p = tracker.Observe([]byte(text+"\n"), now)
	}
	return p, now
}

func TestTimeLeftNeedsASteadyRate(t *testing.T) {
	step := func(i int) string { return fmt.Sprintf("step %d/1000", i) }
	for name, c := range map[string]struct {
		frames int
		frame  func(int) (string, time.Duration)
		want   string
	}{
		"steady":    {400, func(i int) (string, time.Duration) { return step(i), time.Second }, "400/1000, 10m left"},
		"too early": {12, func(i int) (string, time.Duration) { return step(i), time.Second }, "12/1000"},
		"slowing":   {400, func(i int) (string, time.Duration) { return step(i), time.Duration(i) * time.Second }, "400/1000"},
		"restarted": {1400, func(i int) (string, time.Duration) { return step(i % 1000), time.Second }, "400/1000"},
		"complete":  {1000, func(i int) (string, time.Duration) { return step(i), time.Second }, "1000/1000"},
		"a bar that restarts": {150, func(i int) (string, time.Duration) {
			return fmt.Sprintf("%d%%|#| %[1]d/100 [00:01<00:50]", i%100), time.Second
		}, "50%"},
	} {
		if p, now := play(c.frames, c.frame); p.Describe(now) != c.want {
			t.Errorf("%s: got %q", name, p.Describe(now))
		}
	}
}

func TestEstimateOfAFrozenBarIsDropped(t *testing.T) {
	p, now := play(60, func(int) (string, time.Duration) { return "5%|#| 5/100 [00:01<50:00]", time.Second })
	if got := p.Describe(now); got != "5%" {
		t.Errorf("got %q", got)
	}
}

func TestRoundIsKeptUntilItsBarStartsAgain(t *testing.T) {
	var tracker Tracker
	for _, step := range []struct{ tail, want string }{
		{"Epoch 1/30\n 10/500 - ETA: 9s", "epoch 1/30"},
		{"400/500 - ETA: 2s", "epoch 1/30"},
		{"20/500 - ETA: 9s", "20/500"},
		{"Epoch 3/30\n 10/500 - ETA: 9s", "epoch 3/30"},
	} {
		if got := tracker.Observe([]byte(step.tail+"\n"), start).Describe(start); got != step.want {
			t.Errorf("%q: got %q, want %q", step.tail, got, step.want)
		}
	}
}

func TestOnlyABarLosesItsFill(t *testing.T) {
	for text, want := range map[string]string{
		"train:  40%|" + strings.Repeat("█", 400) + "▌    | 4/10 [00:04<00:06, loss=0.3]": "train:  40% 4/10 [00:04<00:06, loss=0.3]",
		" 40%|####5     | 4/10":                 " 40% 4/10",
		" 32/500 [=>..........] - loss: 0.3":    " 32/500 - loss: 0.3",
		"   ━━━━━━━━╺━━━━━━━ 1.2/4.0 MB 3 MB/s": "   1.2/4.0 MB 3 MB/s",
		"[==========] 3 tests ran. (0 ms)":      "",
		"┏━━━━━━━━┓ table 1":                    "",
		"|a.py|45%|uncovered: 3|":               "",
	} {
		if got := string(WithoutFill([]byte(text))); got != cmp.Or(want, text) {
			t.Errorf("%q: got %q", text, got)
		}
	}
}
