package secret

import (
	"slices"
	"strings"
	"testing"
)

// In these commands, ¦ parts the arguments.
func TestSecretsAreMasked(t *testing.T) {
	for _, command := range []string{
		"env¦PGPASSWORD=hunter2¦psql",
		"env¦DB_PASS=my hunter2 & more¦psql",
		"env¦OPENAI_KEY=hunter2¦app",
		"env¦SECRET_KEY_BASE=hunter2¦rails",
		"psql¦postgres://user:hunter2@db/app",
		"psql¦postgres://user:a@hunter2@db/app",
		"psql¦host=db password=hunter2 user=me",
		"app¦Server=db;Pwd=hunter2;",
		"app¦redis://:hunter2@cache",
		"git¦clone¦https://hunter2hunter2hunter2@example.com/a.git",
		"sh¦-c¦PGPASSWORD='my hunter2' psql; echo",
		`sh¦-c¦export AWS_SECRET_ACCESS_KEY="hunter2" && aws s3 ls`,
		"sh¦-c¦app --token hunter2 --fast",
		"app¦--api-key¦hunter2",
		"app¦--key¦hunter2",
		"app¦--key=hunter2",
		"sh¦-c¦app --key hunter2",
		"psql¦postgres://user:ab/hunter2@db/app",
		"psql¦postgres://user:hunter2/x/y@db/app",
		"psql¦postgres://user:12a/hunter2@db/app",
		"app¦--db-password=hunter2",
		"java¦-Dspring.datasource.password=hunter2",
		"curl¦-H¦Authorization: Basic hunter2¦localhost",
		"sh¦-c¦curl -H 'X-Api-Key: hunter2' localhost",
		"curl¦-s¦-u¦me:hunter2¦localhost",
		"curl¦http://localhost/?a=1&access_token=hunter2&b=2",
		"curl¦http://localhost/?key=hunter2",
		`curl¦-d¦{"user": "me", "password": "hunter2"}`,
		"mysql¦-u¦root¦-phunter2",
		"sshpass¦-p¦hunter2¦ssh¦host",
		"docker¦login¦-u¦me¦-p¦hunter2",
		"redis-cli¦-a¦hunter2¦ping",
		"app¦ghp_hunter2hunter2hunter2",
		"app¦eyJhunter2hunter2.hunter2.hunter2",
	} {
		argv := strings.Split(command, "¦")
		got := MaskCommand(argv)
		text := strings.Join(got, "¦")
		if strings.Contains(text, "hunter2") || !strings.Contains(text, mask) || len(got) != len(argv) || got[0] != argv[0] {
			t.Errorf("%s became %s", command, text)
		}
	}
}

func TestOnlyTheSecretIsMasked(t *testing.T) {
	got := Mask("PGPASSWORD=a psql postgres://me:b@db/app?sslkey=c.pem&password=d&x=1 && echo ok")
	if want := "PGPASSWORD=*** psql postgres://me:***@db/app?sslkey=c.pem&password=***&x=1 && echo ok"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestOrdinaryCommandsAreKept(t *testing.T) {
	for _, command := range []string{
		"python3¦train.py¦--max-tokens¦512¦--tokenizer=gpt2¦--sort-key¦loss",
		"app¦--password-file¦/run/db¦--bypass=1¦--compat¦2",
		"psql¦--no-password¦-h¦db",
		"git¦clone¦ssh://git@example.com/a.git",
		"curl¦http://localhost:3000/a@b",
		"curl¦http://[::1]:5173/@vite/client",
		"mkdir¦-p¦out",
		"pytest¦tests/test_token.py¦-k¦password",
		"pip¦install¦task-runner-for-long-names",
	} {
		argv := strings.Split(command, "¦")
		if got := MaskCommand(argv); !slices.Equal(got, argv) {
			t.Errorf("%s became %q", command, got)
		}
	}
}
