package endpoint

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestAWrongURLIsRefusedWithoutItsPassword(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"localhost:3000":             "must start with http://",
		"ftp://me:hunter2@host":      "must start with http://",
		"http://me:hunter2@[bad":     "does not parse",
		"http://me:12/hunter2@host":  "not before its host",
		"http:///path":               "no host",
		"http://me:hunter2@host:0/":  "from 1 to 65535",
		"http://localhost:port/path": "invalid port",
	} {
		_, err := ParseURL(text, "http", "https")
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestANameHasNoSecrets(t *testing.T) {
	t.Parallel()
	parsed, err := ParseURL("https://token@host:8443/a/b?key=secret#part", "https")
	if err != nil || Name(parsed) != "https://host:8443/a/b" {
		t.Errorf("got %v, %v", parsed, err)
	}
}

func TestWhatIsThisMachine(t *testing.T) {
	t.Parallel()
	// These are all judged without a query or a connection.
	hosts := map[string]bool{
		"localhost": true, "LocalHost.": true, "app.localhost": true, "127.0.0.2": true, "::1": true, "0.0.0.0": true,
		"::ffff:127.0.0.1": true, "203.0.113.77": false, "2001:db8::77": false,
	}
	own, _ := net.InterfaceAddrs()
	for _, address := range own {
		if network, ok := address.(*net.IPNet); ok {
			hosts[network.IP.String()] = true
		}
	}
	for host, want := range hosts {
		if IsLocal(t.Context(), host) != want {
			t.Errorf("%s: want %v", host, want)
		}
	}
}

func TestADeniedConnectionIsToldFromARefusedOne(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		address string
		errno   syscall.Errno
		denied  bool
	}{
		{"127.0.0.1", syscall.EPERM, true},
		{"203.0.113.77", syscall.EACCES, true},
		{"127.0.0.1", syscall.ENETUNREACH, true},
		{"203.0.113.77", syscall.ENETUNREACH, false},
		{"127.0.0.1", syscall.ECONNREFUSED, false},
	} {
		failed := &net.OpError{Op: "dial", Addr: &net.TCPAddr{IP: net.ParseIP(c.address)}, Err: os.NewSyscallError("connect", c.errno)}
		err := &url.Error{Op: "Get", URL: "http://host/?secret", Err: failed}
		if Denied(err) != c.denied || Reason(err) != c.errno.Error() {
			t.Errorf("%+v: denied is %v, and the reason %q", c, Denied(err), Reason(err))
		}
	}
}

func TestALocalCertificateIsTrustedOnlyIfAskedFor(t *testing.T) {
	t.Parallel()
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	for trust, bad := range map[Trust]bool{VerifyAll: true, TrustLocal: false} {
		response, err := NewClient(trust).Get(server.URL)
		if err == nil {
			_ = response.Body.Close()
		}
		if BadCertificate(err) != bad || (err != nil) != bad {
			t.Errorf("trust %d: got %v", trust, err)
		}
	}
}

func TestAnotherMachinesCertificateIsAlwaysVerified(t *testing.T) {
	t.Parallel()
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	client := NewClient(TrustLocal)
	// The test's own server stands in for the far one.
	remote := client.Transport.(router).remote.(*http.Transport)
	remote.Proxy = nil
	remote.DialContext = func(ctx context.Context, network, _ string) (net.Conn, error) {
		return Dial(ctx, network, server.Listener.Addr().String())
	}
	response, err := client.Get("https://203.0.113.77/")
	if err == nil {
		_ = response.Body.Close()
	}
	if !BadCertificate(err) {
		t.Errorf("got %v", err)
	}
}
