package endpoint

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	connectTime = 5 * time.Second
	// lookupTime is short because, behind a proxy, the resolver may never answer.
	lookupTime = time.Second
)

// Dial connects. For localhost it tries IPv4 and IPv6, whatever the resolver knows.
func Dial(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: connectTime}
	host, port, _ := net.SplitHostPort(address)
	if !isLocalhost(host) {
		return dialer.DialContext(ctx, network, address)
	}
	connection, err := dialer.DialContext(ctx, network, net.JoinHostPort("127.0.0.1", port))
	if err == nil {
		return connection, nil
	}
	if connection, err := dialer.DialContext(ctx, network, net.JoinHostPort("::1", port)); err == nil {
		return connection, nil
	}
	// The first error says more, since many machines have no IPv6.
	return nil, err
}

func isLocalhost(host string) bool {
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	return host == "localhost" || strings.HasSuffix(host, ".localhost")
}

// IsLoopback reports a name or an address that, on every machine, means that machine.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return isLocalhost(host) || err == nil && (address.IsLoopback() || address.IsUnspecified())
}

// IsLocal reports whether host is a name or an address of this machine.
func IsLocal(ctx context.Context, host string) bool {
	if isLocalhost(host) {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	elsewhere := func(address netip.Addr) bool { return !isOwnAddress(address) }
	return err == nil && !slices.ContainsFunc(addresses, elsewhere)
}

func isOwnAddress(address netip.Addr) bool {
	address = address.Unmap()
	if address.IsLoopback() || address.IsUnspecified() {
		return true
	}
	// Where interfaces cannot be listed, only loopback is known to be here.
	own, _ := net.InterfaceAddrs()
	return slices.ContainsFunc(own, func(a net.Addr) bool {
		network, ok := a.(*net.IPNet)
		return ok && network.IP.Equal(address.AsSlice())
	})
}

// Denied reports whether this process may not make the connection at all, as in a sandbox.
func Denied(err error) bool {
	failed, ok := errors.AsType[*net.OpError](err)
	if !ok {
		return false
	}
	if errors.Is(err, os.ErrPermission) {
		return true
	}
	// In a network namespace whose loopback is down, even 127.0.0.1 is unreachable.
	address, ok := failed.Addr.(*net.TCPAddr)
	return ok && address.IP.To4().IsLoopback() && errors.Is(err, syscall.ENETUNREACH)
}

// BadCertificate reports whether a server's certificate was not trusted.
func BadCertificate(err error) bool {
	_, ok := errors.AsType[*tls.CertificateVerificationError](err)
	return ok
}

// Reason strips an error of the addresses and URLs that its layers repeat.
func Reason(err error) string {
	if urlError, ok := errors.AsType[*url.Error](err); ok {
		err = urlError.Err
	}
	if callError, ok := errors.AsType[*os.SyscallError](err); ok {
		err = callError.Err
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, os.ErrDeadlineExceeded) {
		return "no answer in time"
	}
	return err.Error()
}
