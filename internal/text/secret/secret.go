// Package secret masks passwords and tokens in commands and lines that evt lists.
// It knows them by the name before them, by their place in a URL, or by their prefix.
package secret

import (
	"regexp"
	"strings"
	"sync"
)

const mask = "***"

const (
	// name ends in a word for a secret, so --max-tokens and --password-file are none.
	name = `(?i:[\w.-]*(?:password|passwd|passphrase|secret|token|credentials?|(?:api|access|secret|private|auth|account|license)[_-]?key)` +
		`|(?:[\w.-]*[_.-])?(?:pass|pw|auth|pat|sig|signature)|[\w.-]*[_.-]pwd)`
	// variable is a name that stands for a secret only before =, as --sort-key does not.
	variable = `(?:[A-Z\d_]*_KEY|[A-Z\d_]*(?:PASSWORD|SECRET|TOKEN)_[A-Z\d_]*|(?i:pwd))`
	// word is one of a shell script, or a value in a URL's query.
	word = `(?:'[^'\x00]*'|"[^"\x00]*"|[^\s\x00'"&;])+`
	// sameCommand is the arguments between a program and one of its flags.
	sameCommand = `\b[^;&|\n]*?[ \x00]`
)

// Each rule keeps its first group and masks the rest of its match. Arguments are
// joined by NUL, so a rule can tell a whole argument from a word within one.
var rules = sync.OnceValue(func() (compiled []*regexp.Regexp) {
	for _, rule := range []string{
		// A whole argument, which may have spaces.
		`(\x00-*(?:` + name + `|` + variable + `)=)[^\x00]+`,
		`(\x00--?` + name + `\x00)[^\x00-][^\x00]*`,
		// Within a script, a URL or JSON.
		`((?:^|[^\w.-])-*(?:` + name + `|` + variable + `)=)` + word,
		`([?&]key=)` + word,
		`([ \x00]--?` + name + ` +)` + word,
		`(["']` + name + `\\?["'] *: *)` + word,
		`((?i:authorization|cookie|x-[\w-]*(?:key|token|secret)|private-token|api-key): *)[^\x00'"\n]+`,
		`(\b(?i:bearer) +)[\w.~+/=-]{8,}`,
		// Flags that mean a password only to one program.
		`(\bcurl` + sameCommand + `(?:-u|--user)[ =\x00]?['"]?[^\s\x00:]*:)[^\s\x00'"]+`,
		`(\b(?:mysql\w*|mariadb[\w-]*)` + sameCommand + `-p)` + word,
		`(\bsshpass[ \x00]-p[ \x00]?)` + word,
		`(\b(?:login|mongo\w*)` + sameCommand + `-p[ \x00])` + word,
		`(\bredis-cli` + sameCommand + `-a[ \x00])` + word,
		// Tokens that show what they are.
		`(\b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|sk-|[sr]k_live_|hf_|npm_|AKIA|AIza))[\w-]{16,}`,
		`(\beyJ)[\w-]{8,}\.[\w-]+\.[\w-]*`,
		`(hooks\.slack\.com/services/)[\w/]+`,
	} {
		compiled = append(compiled, regexp.MustCompile(rule))
	}
	return compiled
})

// userInfo is the password in a URL, or a token that stands alone in an http one.
var userInfo = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(://[^\s\x00/:@]*:)[^\s\x00/]+@|(https?://)[^\s\x00/:@]{16,}@`)
})

// hints has a part of whatever a rule matches, in lower case. Most commands have
// none, and listing a thousand jobs must be quick.
var hints = strings.Fields(`pass secret token credential key pw auth pat sig cookie bearer curl mysql mariadb
	login mongo redis-cli ghp_ gho_ ghu_ ghs_ ghr_ xox sk- k_live_ hf_ npm_ akia aiza eyj :// slack`)

// Mask returns text with *** for its secrets.
func Mask(text string) string {
	if !hinted(text) {
		return text
	}
	text = userInfo().ReplaceAllString(text, "${1}${2}"+mask+"@")
	for _, rule := range rules() {
		text = rule.ReplaceAllString(text, "${1}"+mask)
	}
	return text
}

func hinted(text string) bool {
	lower := strings.ToLower(text)
	for _, hint := range hints {
		if strings.Contains(lower, hint) {
			return true
		}
	}
	return false
}

// MaskCommand returns a copy of a program's arguments with *** for their secrets.
func MaskCommand(argv []string) []string {
	if len(argv) == 0 {
		return nil
	}
	return strings.Split(Mask("\x00"+strings.Join(argv, "\x00")), "\x00")[1:]
}
