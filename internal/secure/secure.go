// Package secure says where a credential may be sent: over https, or over plain http to this machine.
package secure

import (
	"errors"
	"net"
	"net/http"
	"net/url"
)

// ErrPlainHTTP reports a call that was not made, because others could have read it.
var ErrPlainHTTP = errors.New("plain http is for loopback only")

// IsLoopback reports whether a host name or address can only mean this machine.
func IsLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// Allows reports whether a credential may be sent to an address.
func Allows(address *url.URL) bool {
	return address.Host != "" && (address.Scheme == "https" || address.Scheme == "http" && IsLoopback(address.Hostname()))
}

// Transport holds to the rule where no setting gave the address: after a redirect, or at an endpoint that a server named.
type Transport struct{ Next http.RoundTripper }

// RoundTrip implements http.RoundTripper.
func (t Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if Allows(r.URL) {
		return t.Next.RoundTrip(r)
	}
	if r.Body != nil {
		_ = r.Body.Close()
	}
	return nil, ErrPlainHTTP
}
