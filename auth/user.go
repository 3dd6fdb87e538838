// Package auth finds out who is asking, and in which groups: by OIDC sign-in for browsers, and by
// bearer tokens of trusted issuers for programs. A person has one ID through every door.
package auth

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"

	"github.com/claimdesk/claimdesk/manifest"
)

// User is a person or a service.
type User struct {
	// ID is an issuer and a subject. Names and addresses can change hands, so they grant nothing.
	ID     string   `json:"id"`
	Name   string   `json:"name"`
	Email  string   `json:"email,omitempty"`
	Groups []string `json:"groups,omitempty"`
	// Service marks an identity that is not known to be a person who signs in here. It never approves.
	Service bool `json:"service,omitempty"`
}

// InAny reports whether the user is in one of the groups.
func (u User) InAny(groups []string) bool {
	return slices.ContainsFunc(groups, func(group string) bool { return slices.Contains(u.Groups, group) })
}

// MayBe reports whether two identities could be one person. Use it to refuse, never to grant.
func (u User) MayBe(other User) bool {
	return u.ID == other.ID || u.Email != "" && strings.EqualFold(u.Email, other.Email)
}

// Issuer is a trusted source of tokens, and how its claims map to users and groups.
type Issuer struct {
	URL      string `json:"issuer"`
	Audience string `json:"audience"`
	// GroupsClaim names the claim that lists groups; dots go into nested claims. The default is groups.
	GroupsClaim string `json:"groupsClaim"`
	// Groups maps the issuer's groups to those of claimdesk.yaml. Where it is set, others are dropped.
	Groups map[string]string `json:"groups"`
	// PersonClaim names the claim that holds the person's subject at the sign-in issuer.
	// Without it, the issuer's subjects are services.
	PersonClaim string `json:"personClaim"`
}

// user maps a verified token to a User. Home is the sign-in issuer.
func (i Issuer) user(home string, token *oidc.IDToken, extra manifest.Content) (User, error) {
	var claims manifest.Content
	if err := token.Claims(&claims); err != nil {
		return User{}, fmt.Errorf("read the token's claims: %w", err)
	}
	claims = manifest.Patch(extra, claims)
	if token.Subject == "" {
		return User{}, errors.New("the token has no subject")
	}
	user := User{
		ID:      i.URL + "#" + token.Subject,
		Name:    cmp.Or(manifest.Text(claims, "name"), manifest.Text(claims, "preferred_username"), manifest.Text(claims, "email"), token.Subject),
		Service: i.PersonClaim == "",
	}
	if verified, stated := claims["email_verified"]; !stated || verified == true || verified == "true" {
		user.Email = manifest.Text(claims, "email")
	}
	if i.PersonClaim != "" {
		subject, _ := claim(claims, i.PersonClaim).(string)
		if subject == "" {
			return User{}, fmt.Errorf("the token has no %s claim to say who it stands for", i.PersonClaim)
		}
		user.ID = home + "#" + subject
	}
	listed := claim(claims, cmp.Or(i.GroupsClaim, "groups"))
	values, isList := listed.([]any)
	if !isList {
		values = []any{listed}
	}
	for _, value := range values {
		group, _ := value.(string)
		if i.Groups != nil {
			group = i.Groups[group]
		}
		if group != "" {
			user.Groups = append(user.Groups, group)
		}
	}
	return user, nil
}

// claim prefers the name as it stands, since some issuers name claims by URL.
func claim(claims manifest.Object, name string) any {
	if value, found := claims[name]; found {
		return value
	}
	return manifest.Get(claims, strings.Split(name, ".")...)
}
