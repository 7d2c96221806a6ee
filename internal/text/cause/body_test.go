package cause

import "testing"

func TestTimeOfDayIsRemovedWhole(t *testing.T) {
	for _, text := range []string{"08:14:52 found", "08:14:52 AM - found", "8:14:52\u202fPM - found", "8:14:52 AM - found", "[8:14:52 PM] found",
		"10:57:52 AM found", "1:57:52 PM found", "10:57:52\u202fAM found", "10:57:52 a.m. found", "2026-01-02 10:57:52 PM found", "[10:57:52 AM] found"} {
		if got := New().withoutTime([]byte(text)); string(got) != "found" {
			t.Errorf("%q: got %q", text, got)
		}
	}
}
