// Package secret masks passwords and tokens in the commands that evt lists and the output that it picks.
// It knows them by the name before them, by their place in a URL, by their prefix, or from the environment.
package secret

import (
	"regexp"
	"slices"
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
	// flag is a name that stands for a secret only after a dash.
	flag = `--?(?:` + name + `|key)`
	// word is one of a shell script, or a value in a URL's query.
	word = `(?:'[^'\x00]*'|"[^"\x00]*"|[^\s\x00'"&;])+`
	// sameCommand is the arguments between a program and one of its flags.
	sameCommand = `\b[^;&|\n]*?[ \x00]`
)

// A rule keeps the first group of its pattern and masks the rest of the match. It is tried, and
// compiled, only for text that has one of its hints, in lower case: most text has none.
type rule struct {
	hints   []string
	pattern func() *regexp.Regexp
}

func newRule(hints, pattern string) rule {
	return rule{strings.Fields(hints), sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })}
}

// nameHints has a part of each name and variable.
const nameHints = "pass secret token credential key pw auth pat sig"

// byContext find a secret by what stands before it. Arguments are joined by NUL,
// so a rule can tell a whole argument from a word within one.
var byContext = sync.OnceValue(func() []rule {
	return []rule{
		// A whole argument, which may have spaces.
		newRule("\x00", `(\x00(?:-*(?:`+name+`|`+variable+`)|--key)=)[^\x00]+`),
		newRule("\x00-", `(\x00`+flag+`\x00)[^\x00-][^\x00]*`),
		// Within a script, a URL or JSON.
		newRule(nameHints, `((?:^|[^\w.-])(?:-*(?:`+name+`|`+variable+`)|--key)=)`+word),
		newRule("key=", `([?&]key=)`+word),
		newRule(nameHints, `([ \x00]`+flag+` +)`+word),
		newRule(nameHints, `(["']`+name+`\\?["'] *: *)`+word),
		newRule("authorization cookie key token secret", `((?i:authorization|cookie|x-[\w-]*(?:key|token|secret)|private-token|api-key): *)[^\x00'"\n]+`),
		newRule("bearer", `(\b(?i:bearer) +)[\w.~+/=-]{8,}`),
		// Flags that mean a password only to one program.
		newRule("curl", `(\bcurl`+sameCommand+`(?:-u|--user)[ =\x00]?['"]?[^\s\x00:]*:)[^\s\x00'"]+`),
		newRule("mysql mariadb", `(\b(?:mysql\w*|mariadb[\w-]*)`+sameCommand+`-p)`+word),
		newRule("sshpass", `(\bsshpass[ \x00]-p[ \x00]?)`+word),
		newRule("login mongo", `(\b(?:login|mongo\w*)`+sameCommand+`-p[ \x00])`+word),
		newRule("redis-cli", `(\bredis-cli`+sameCommand+`-a[ \x00])`+word),
	}
})

// byShape find the tokens that show what they are.
var byShape = sync.OnceValue(func() []rule {
	return []rule{
		newRule("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xox k_live_ k_test_ whsec_ pypi-age aiza",
			`(\b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|[sr]k_(?:live|test)_|whsec_|pypi-AgE|AIza))[\w-]{16,}`),
		// Names such as npm_config_registry and sk-learn-model-selection have no long run.
		newRule("hf_ npm_ sk-", `(\b(?:hf_|npm_|sk-))(?:[A-Za-z\d]{16}|(?:ant|proj|svcacct|admin|or|live|test)-[\w-]{16})[\w-]*`),
		newRule("akia asia", `(\bA[KS]IA)[A-Z\d]{16,}`),
		newRule("eyj", `(\beyJ)[\w-]{8,}\.[\w-]+\.[\w-]*`),
		newRule("hooks.slack", `(hooks\.slack\.com/services/)[\w/]+`),
		newRule("key-----", `(BEGIN [A-Z ]*PRIVATE KEY-----)[^\x00]{16,}`),
	}
})

// userInfo is the password in a URL, or a token that stands alone in an http one.
// A password may have a slash, but what starts as "3000/" is a port and a path.
var userInfo = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(://[^\s\x00/:@\[]*:)(?:[^\s\x00/]+|\d*[^\s\x00/\d'",][^\s\x00@'",]*)@|(https?://)[^\s\x00/:@]{16,}@`)
})

// Mask returns a command line, or a message about one, with *** for its secrets.
func Mask(text string) string {
	text = maskShapes(text)
	if hasAny(strings.ToLower(text), strings.Fields(nameHints+" cookie bearer curl mysql mariadb login mongo redis-cli")) {
		text = apply(byContext(), text, maskAll)
	}
	return text
}

func maskShapes(text string) string {
	if strings.Contains(text, "://") && strings.Contains(text, "@") {
		text = userInfo().ReplaceAllString(text, "${1}${2}"+mask+"@")
	}
	return apply(byShape(), text, maskAll)
}

func maskAll(string) string { return mask }

// apply replaces each value that a rule finds with what hide makes of it.
func apply(rules []rule, text string, hide func(value string) string) string {
	lower := strings.ToLower(text)
	for _, r := range rules {
		if !hasAny(lower, r.hints) {
			continue
		}
		var masked strings.Builder
		done := 0
		for _, found := range r.pattern().FindAllStringSubmatchIndex(text, -1) {
			from, to := found[3], found[1]
			masked.WriteString(text[done:from])
			masked.WriteString(hide(text[from:to]))
			done = to
		}
		text = masked.String() + text[done:]
	}
	return text
}

func hasAny(text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// MaskCommand returns a copy of a program's arguments with *** for their secrets.
func MaskCommand(argv []string) []string {
	if len(argv) == 0 {
		return nil
	}
	return strings.Split(Mask("\x00"+strings.Join(argv, "\x00")), "\x00")[1:]
}
