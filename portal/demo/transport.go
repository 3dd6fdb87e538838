package demo

import (
	"net/http"

	"github.com/claimdesk/claimdesk/auth/issuer"
)

// transport answers the issuer's calls in this process. The only others are for the packages that a copied repository pins.
type transport struct{ issuer *issuer.Issuer }

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if "https://"+r.URL.Host == issuer.URL {
		return t.issuer.RoundTrip(r)
	}
	return http.DefaultTransport.RoundTrip(r)
}
