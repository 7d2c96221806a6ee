package secret

import (
	"strings"
	"sync"
	"unicode"
)

// In output, a value of fewer bytes than minToken is taken for an ordinary word, and so is
// a variable's of fewer than minValue.
const minToken, minValue = 16, 8

// assigned finds a name and its value as programs print them: token = "…", password: …, "key" => ….
var assigned = sync.OnceValue(func() []rule {
	return []rule{newRule(nameHints, `((?:^|[^\w.-])(?:`+name+`|`+variable+`|(?i:authorization))\\?["'\]]* *(?:=>|=|:) *)`+word)}
})

// MaskOutput returns a line of a program's output with *** for its secrets. It is more careful than Mask,
// so that "--password is required" stays whole. It also masks the values that this process knows to be secret.
func MaskOutput(text string) string {
	for _, value := range knownValues() {
		text = strings.ReplaceAll(text, value, mask)
	}
	if isKeyMaterial(strings.TrimSpace(text)) {
		return mask
	}
	text = maskShapes(text)
	// Only a line with something that could be a token is worth the search for its name.
	if maskTokens(text) == text {
		return text
	}
	// The token of a .NET assembly is public, and a test's name follows "PASS:".
	harmless := "PublicKeyToken"
	if strings.Contains(text, "PASS:") && !strings.Contains(text, "_PASS:") {
		harmless = "PASS:"
	}
	parts := strings.Split(text, harmless)
	for i, part := range parts {
		parts[i] = apply(assigned(), apply(byContext(), part, maskValue), maskValue)
	}
	return strings.Join(parts, harmless)
}

// maskValue masks the tokens in what follows a name and its sign. After "==" or "::" that is no value.
func maskValue(value string) string {
	if value[0] == '=' || value[0] == ':' {
		return value
	}
	return maskTokens(value)
}

func inToken(r rune) bool {
	return r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-+/.~", r))
}

// maskTokens masks each long run that has a letter and a digit, and is neither a path nor a function's name.
func maskTokens(text string) string {
	var masked strings.Builder
	for text != "" {
		rest := strings.TrimLeftFunc(text, inToken)
		run := text[:len(text)-len(rest)]
		mixed := len(run) >= minToken && strings.ContainsFunc(run, unicode.IsLetter) && strings.ContainsFunc(run, unicode.IsDigit)
		if mixed && !isPath(run) && !strings.HasPrefix(rest, "(") {
			run = mask
		}
		text = strings.TrimLeftFunc(rest, func(r rune) bool { return !inToken(r) })
		masked.WriteString(run)
		masked.WriteString(rest[:len(rest)-len(text)])
	}
	return masked.String()
}

// isPath tells a file's name from base64, which has slashes too, but both cases and no dots.
func isPath(value string) bool {
	if strings.HasPrefix(value, "/") || strings.HasPrefix(value, "~/") {
		return true
	}
	value = strings.TrimRight(value, ".")
	if strings.Contains(value, "/") {
		return strings.Contains(value, ".") || !strings.ContainsFunc(value, unicode.IsUpper)
	}
	const longestExtension = 4
	extension := value[strings.LastIndexByte(value, '.')+1:]
	return extension != value && len(extension) <= longestExtension && isLowerCase(extension)
}

func isLowerCase(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLower(r) })
}

// isKeyMaterial reports a full line of a PEM or an OpenSSH key.
func isKeyMaterial(line string) bool {
	const pemWidth, sshWidth = 64, 70
	if len(line) != pemWidth && len(line) != sshWidth {
		return false
	}
	isBase64 := !strings.ContainsFunc(line, func(r rune) bool { return !inToken(r) || strings.ContainsRune("_-.~", r) })
	hasBothCases := strings.ContainsFunc(line, unicode.IsUpper) && strings.ContainsFunc(line, unicode.IsLower)
	const mostSlashes = 5
	return isBase64 && hasBothCases && strings.ContainsFunc(line, unicode.IsDigit) && strings.Count(line, "/") <= mostSlashes
}
