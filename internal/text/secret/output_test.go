package secret

import (
	"slices"
	"strings"
	"testing"
)

func TestSecretsInOutputAreMasked(t *testing.T) {
	const token = "q7Madeup0Madeup0Madeup"
	for _, line := range []string{
		"cannot reach postgres://app:Madeup@db/shop",
		"cannot reach amqp://app:a/Madeup+b@queue",
		"remote: bad credentials ghp_" + token,
		"401 for key sk-proj-a_" + token,
		"using hf_" + token,
		"+ export API_TOKEN=" + token,
		"+ deploy --api-key " + token + " --fast",
		`token = '` + token + `'`,
		"password: " + token,
		`{"client_secret":"` + token + `"}`,
		`{\"client_secret\": \"` + token + `\"}`,
		`{:api_key=>"` + token + `"}`,
		`[password] => ` + token,
		"aws_secret_access_key = Ab/" + token + "+x",
		"> Authorization: Basic " + token + "==",
		"headers={'Authorization': 'Bearer " + token + "'}",
		"Cookie: theme=dark; session=" + token,
		"GET /v1/items?access_token=" + token + "&page=2 500",
		`"key": "-----BEGIN PRIVATE KEY-----\n` + token,
		strings.Repeat("Madeup0+", 8),
	} {
		if got := MaskOutput(line); strings.Contains(got, "Madeup") || !strings.Contains(got, mask) {
			t.Errorf("%s became %s", line, got)
		}
	}
}

func TestOrdinaryOutputIsKept(t *testing.T) {
	for _, line := range []string{
		"error: --password is required",
		"SyntaxError: Unexpected token: punc",
		"assert token == 'abcdef0123456789abcdef'",
		"assert token=='abcdef0123456789abcdef'",
		"System.Runtime, Version=4.2.0.0, PublicKeyToken=b03f5f7f11d50a3a",
		"credentials=/home/ann2/.config/shop/login",
		"credentials: service-account-123.json",
		"auth: example.com/shop/v2/internal/auth",
		"FAILED test_login.py::TestToken::test_refresh_after_401",
		"--- PASS: TestDecodeBase64WithPadding (0.00s)",
		"token = make_token_for_user_v2(user)",
		"npm_config_registry_mirror is not set, and hf_hub_download_timeout is 10",
		"GET http://localhost:5173/@vite/client 404",
		"commit 0123456789abcdef0123456789abcdef01234567 passed",
		strings.Repeat("0123456789abcdef", 4),
	} {
		if got := MaskOutput(line); got != line {
			t.Errorf("%s became %s", line, got)
		}
	}
}

func TestWhichVariablesAreSecret(t *testing.T) {
	got := secretValues([]string{
		"PGPASSWORD=Madeup-1", "SECRET_KEY_BASE=Madeup-22", "npm_config__authToken=Madeup-333", "TLS_KEY=Madeup-4444\nMadeup-55555",
		"API_TOKEN=short1", "DB_PASSWORD=postgres", "TLS_KEY=/etc/tls/key.pem", "PWD=Somewhere1", "TOKEN_FILE=Somewhere1",
		"SECRET_NAME=Something1", "TOKENIZERS_PARALLELISM=Something1", "MAX_TOKENS=12345678", "GIT_AUTHOR_EMAIL=a@example.com",
	})
	if want := []string{"Madeup-1", "Madeup-22", "Madeup-333", "Madeup-4444", "Madeup-55555"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
