package endpoint

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
)

// maxRedirects is a browser's limit.
const maxRedirects = 20

// ErrRedirectLoop is the error of a request that is redirected without end.
var ErrRedirectLoop = errors.New("too many redirects")

// Trust says which certificates a client accepts.
type Trust int

const (
	// VerifyAll accepts only the certificates that the system trusts.
	VerifyAll Trust = iota
	// TrustLocal also accepts any certificate from this machine, such as a dev server's.
	TrustLocal
)

// NewClient returns a client that uses no proxy for this machine and sends no Referer.
// It keeps no connection open, since each request must reach the server that is there now.
func NewClient(trust Trust) *http.Client {
	return &http.Client{
		Transport: router{
			local: &http.Transport{
				DialContext:       dialLocal,
				DisableKeepAlives: true,
				TLSClientConfig:   &tls.Config{InsecureSkipVerify: trust == TrustLocal},
			},
			remote: &http.Transport{
				DialContext:       Dial,
				DisableKeepAlives: true,
				Proxy:             http.ProxyFromEnvironment,
			},
		},
		CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
			if len(earlier) > maxRedirects {
				return ErrRedirectLoop
			}
			// It would hold the first URL's query, which may be a token.
			next.Header.Del("Referer")
			return nil
		},
	}
}

// A router picks a transport for each request, since a redirect can leave this machine.
type router struct {
	local, remote http.RoundTripper
}

func (r router) RoundTrip(request *http.Request) (*http.Response, error) {
	if IsLocal(request.Context(), request.URL.Hostname()) {
		return r.local.RoundTrip(request)
	}
	return r.remote.RoundTrip(request)
}

// dialLocal keeps a name whose address has just changed from leading an unverified request elsewhere.
func dialLocal(ctx context.Context, network, address string) (net.Conn, error) {
	connection, err := Dial(ctx, network, address)
	if err != nil {
		return nil, err
	}
	if peer, ok := connection.RemoteAddr().(*net.TCPAddr); ok && isOwnAddress(peer.AddrPort().Addr()) {
		return connection, nil
	}
	_ = connection.Close()
	return nil, errors.New("the name led to another machine")
}
