# shellcheck shell=bash
record go-compile "undefined: total" <<'E'
go mod init shop; printf 'package main\nfunc main() { println(total) }\n' >main.go
go build ./...; then_run python_tests
E

record go-nil-map "assignment to entry in nil map" <<'E'
go mod init shop; cat >main.go <<'P'
package main
import "time"
func count(m map[string]int) { m["a"]++ }
func main() {
	for range 40 { go time.Sleep(time.Hour) }
	time.Sleep(time.Millisecond)
	count(nil)
}
P
GOTRACEBACK=all go run .
E

record go-deadlock "all goroutines are asleep" <<'E'
go mod init shop; printf 'package main\nfunc main() { <-make(chan int) }\n' >main.go
go run .
E

record go-test-verbose "discount = 90, want 85" <<'E'
go mod init shop; cat >shop_test.go <<'P'
package shop
import ("fmt"; "testing")
func TestDiscount(t *testing.T) { t.Log("loading prices"); t.Errorf("discount = %d, want %d", 90, 85) }
func TestErrors(t *testing.T) { for i := range 60 { t.Run(fmt.Sprint("error_", i), func(*testing.T) {}) } }
P
go test -v
E

record go-test-json "index out of range [3] with length 2" <<'E'
go mod init shop; cat >shop_test.go <<'P'
package shop
import "testing"
func item(s []int, i int) int { return s[i] }
func TestItem(t *testing.T) { item([]int{1, 2}, 3) }
P
go test -json . container/list errors
E

record go-test-timeout "test timed out after 1s" <<'E'
go mod init shop; cat >shop_test.go <<'P'
package shop
import ("testing"; "time")
func TestWorkers(t *testing.T) { for range 25 { go time.Sleep(time.Hour) }; time.Sleep(time.Hour) }
P
go test -timeout 1s
E

record go-race "DATA RACE" <<'E'
go mod init shop; cat >shop_test.go <<'P'
package shop
import "testing"
func TestCount(t *testing.T) { n := 0; done := make(chan int); go func() { n++; done <- 1 }(); n++; <-done }
P
CGO_ENABLED=1 go test -race; then_run archive
E

record go-module "no required module provides package" <<'E'
go mod init shop; printf 'package main\nimport _ "example.com/none"\nfunc main() {}\n' >main.go
go build
E

record go-log-fatal "bind: address already in use" <<'E'
go mod init shop; cat >main.go <<'P'
package main
import ("log"; "net")
func main() {
	first, _ := net.Listen("tcp", "127.0.0.1:0")
	_, err := net.Listen("tcp", first.Addr().String())
	log.Fatal(err)
}
P
go run .; then_run serve
E

record ok-go-test - <<<'go_tests'
record ok-go-json - <<<'go test -json -count=1 errors'
