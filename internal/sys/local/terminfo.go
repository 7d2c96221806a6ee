package local

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"os"
	"path/filepath"
)

// A job's terminal is "dumb", since other types bring spinners and colours. But
// the system's entry for that has no capabilities, so `set -e; tput bold` fails.
// evt's own entry has them, and they print nothing.

// A capability is a string of terminfo(5), at its fixed place in a compiled entry.
type capability struct {
	place int
	value string
}

// tput learns from a string how many arguments it takes. These store theirs in a variable.
const (
	takesNone = ""
	takesOne  = "%p1%Pa"
	takesTwo  = "%p1%Pa%p2%Pa"
	takesNine = "%p1%Pa%p2%Pa%p3%Pa%p4%Pa%p5%Pa%p6%Pa%p7%Pa%p8%Pa%p9%Pa"
)

func capabilities() map[string]capability {
	return map[string]capability{
		"bel": {1, "\a"}, "cr": {2, "\r"}, "cud1": {11, "\n"}, "ind": {129, "\n"}, "nel": {103, "\n"}, "ht": {134, "\t"},

		// Styles and colours.
		"blink": {26, takesNone}, "bold": {27, takesNone}, "dim": {30, takesNone}, "invis": {32, takesNone},
		"rev": {34, takesNone}, "smso": {35, takesNone}, "rmso": {43, takesNone}, "smul": {36, takesNone},
		"rmul": {44, takesNone}, "sitm": {311, takesNone}, "ritm": {321, takesNone}, "smacs": {25, takesNone},
		"rmacs": {38, takesNone}, "sgr": {131, takesNine}, "sgr0": {39, takesNone}, "op": {297, takesNone},
		"setaf": {359, takesOne}, "setab": {360, takesOne}, "setf": {302, takesOne}, "setb": {303, takesOne},
		"oc": {298, takesNone},

		// The cursor.
		"civis": {13, takesNone}, "cnorm": {16, takesNone}, "cvvis": {20, takesNone}, "sc": {128, takesNone},
		"rc": {126, takesNone}, "home": {12, takesNone}, "cup": {10, takesTwo}, "hpa": {8, takesOne},
		"vpa": {127, takesOne}, "cub1": {14, takesNone}, "cuf1": {17, takesNone}, "cuu1": {19, takesNone},
		"cub": {111, takesOne}, "cud": {107, takesOne}, "cuf": {112, takesOne}, "cuu": {114, takesOne},

		// Erasing, inserting and scrolling.
		"clear": {5, takesNone}, "ed": {7, takesNone}, "el": {6, takesNone}, "el1": {269, takesNone},
		"ech": {37, takesOne}, "dch1": {21, takesNone}, "dch": {105, takesOne}, "dl1": {22, takesNone},
		"dl": {106, takesOne}, "ich": {108, takesOne}, "il1": {53, takesNone}, "il": {110, takesOne},
		"csr": {3, takesTwo}, "ri": {130, takesNone}, "indn": {109, takesOne}, "rin": {113, takesOne},

		// Modes.
		"smcup": {28, takesNone}, "rmcup": {40, takesNone}, "smam": {151, takesNone}, "rmam": {152, takesNone},
		"smkx": {89, takesNone}, "rmkx": {88, takesNone}, "smir": {31, takesNone}, "rmir": {42, takesNone},
		"flash": {45, takesNone}, "rs1": {122, takesNone}, "rs2": {123, takesNone}, "is2": {49, takesNone},

		// Tab stops and the window's title.
		"tbc": {4, takesNone}, "hts": {132, takesNone}, "cbt": {0, takesNone},
		"tsl": {135, takesNone}, "fsl": {47, takesNone}, "dsl": {23, takesNone},
	}
}

// terminfoEntry compiles the entry in the format of term(5), which every curses reads.
func terminfoEntry() []byte {
	const (
		magic  = 0o432
		absent = -1
		// The names and the flags together must have an even size.
		names = "dumb|the plain terminal of evt\x00"
		// The only flag that is set is the second, automatic margins. The third is padding.
		flags = "\x00\x01\x00"
	)
	numbers := []int16{int16(terminalSize.Cols), absent, int16(terminalSize.Rows)}
	values := map[int]string{}
	places := 0
	for _, c := range capabilities() {
		values[c.place] = c.value
		places = max(places, c.place+1)
	}
	var offsets []int16
	var table bytes.Buffer
	for place := range places {
		value, present := values[place]
		if !present {
			offsets = append(offsets, absent)
			continue
		}
		offsets = append(offsets, int16(table.Len()))
		table.WriteString(value + "\x00")
	}
	header := []int16{magic, int16(len(names)), int16(len(flags)), int16(len(numbers)), int16(places), int16(table.Len())}

	// Slices of numbers always encode.
	entry, _ := binary.Append(nil, binary.LittleEndian, header)
	entry = append(entry, names+flags...)
	entry, _ = binary.Append(entry, binary.LittleEndian, numbers)
	entry, _ = binary.Append(entry, binary.LittleEndian, offsets)
	return append(entry, table.Bytes()...)
}

// terminfoVariable writes the entry into dir, and returns the variable that points to it.
func terminfoVariable(dir string) string {
	entry := terminfoEntry()
	whole, err := filepath.Abs(dir)
	if dir == "" || err != nil || writeEntry(whole, entry) != nil {
		// A job may have no record, or a full disk. ncurses 6 also takes the entry itself.
		return "TERMINFO=hex:" + hex.EncodeToString(entry)
	}
	return "TERMINFO=" + whole
}

func writeEntry(dir string, entry []byte) error {
	// ncurses looks under the first letter, or on macOS under that letter's code.
	for _, letter := range []string{"d", "64"} {
		if err := os.MkdirAll(filepath.Join(dir, letter), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, letter, "dumb"), entry, 0o600); err != nil {
			return err
		}
	}
	return nil
}
