package kind

import "testing"

func same(a, b string) bool {
	first, _ := Of([]byte(a))
	second, _ := Of([]byte(b))
	return first == second
}

func TestNumbersIdsAndTimesDoNotCount(t *testing.T) {
	for _, pair := range [][2]string{
		{"retry 9 of 10", "retry 10 of 10"},
		{"2026-01-02T03:04:05.678Z ERROR x", "2026-11-12T13:14:15Z ERROR x"},
		{"Sat Jan 31 23:59:59 down", "Sun Feb  1 00:00:01 down"},
		{"took 950ms", "took 1.2s"},
		{"took 950µs", "took 2s"},
		{"loss -1,024.5", "loss 3"},
		{"req 550e8400-e29b-41d4-a716-446655440000 failed", "req deadbeef-abcd-4fff-bead-000000000001 failed"},
		{"at 0x7ffe3a", "at 0xc000"},
		{"worker3 lost x7k2p", "worker12 lost 9zz1q"},
	} {
		if !same(pair[0], pair[1]) {
			t.Errorf("%q and %q should be one kind", pair[0], pair[1])
		}
	}
}

func TestOutlineLeavesOutOnlyTheValuesOfDigits(t *testing.T) {
	base := []byte("step 10 of the café: 20/30")
	for at := range base {
		for b := range 256 {
			text := append([]byte(nil), base...)
			text[at] = byte(b)
			want := text[at] == base[at] || classes[b] == digit && classes[base[at]] == digit
			if got := Outline(text) == Outline(base); got != want || got && !same(string(text), string(base)) {
				t.Fatalf("%q: same outline is %v", text, got)
			}
		}
	}
}

func TestWordsCount(t *testing.T) {
	for _, pair := range [][2]string{
		{"ERROR disk 1", "FATAL disk 1"},
		{"worker3 lost", "redis3 lost"},
		{"Utf8Error", "Base64Error"},
		{"bad feed", "bad face"},
		{"1号机磁盘已满", "1号机连接失败"},
	} {
		if same(pair[0], pair[1]) {
			t.Errorf("%q and %q should differ", pair[0], pair[1])
		}
	}
}
