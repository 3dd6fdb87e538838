package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

// addressLasts is how long a sign-in vouches for who holds an e-mail address, since addresses get reused.
const addressLasts = 90 * 24 * time.Hour

// entityRef is a reference as Backstage's tokens spell it.
var entityRef = regexp.MustCompile(`^(user|group):([a-z0-9][-a-z0-9]*)/([a-z0-9][^\sA-Z/:]*)$`)

// Unmapped reports a true Backstage caller who is nobody here. Its text tells them what to do.
type Unmapped struct{ message string }

func (u *Unmapped) Error() string { return u.message }

func unmapped(format string, args ...any) error { return &Unmapped{fmt.Sprintf(format, args...)} }

func (c BackstageConfig) check() error {
	for _, ref := range slices.Concat(slices.Collect(maps.Keys(c.Groups)), slices.Collect(maps.Keys(c.Users))) {
		if !entityRef.MatchString(ref) {
			return fmt.Errorf("%q is not a whole entity reference in lower case, such as group:default/shop or user:default/name", ref)
		}
	}
	switch hasCatalog := c.CatalogToken != ""; {
	case c.URL == "":
		return nil
	case !hasCatalog && (c.SubjectAnnotation != "" || len(c.Users)+len(c.ServiceGroups) == 0):
		return errors.New("CLAIMDESK_BACKSTAGE_CATALOG_TOKEN is required, to find out who Backstage's users are")
	case len(c.Groups)+len(c.ServiceGroups) == 0 && c.GroupNamespace == "":
		return errors.New("groups or groupNamespace is required, or nobody from Backstage owns any target")
	}
	return nil
}

func (b *Backstage) service() (User, error) {
	if len(b.config.ServiceGroups) == 0 {
		return User{}, unmapped("No user started this task, and Claimdesk has no serviceGroups configured for such tasks.")
	}
	return User{ID: b.config.URL + "#backstage-service", Name: "Backstage", Groups: b.config.ServiceGroups, Service: true}, nil
}

type userEntity struct {
	Metadata struct{ Annotations map[string]string }
	Spec     struct {
		Profile struct{ DisplayName, Email string }
	}
}

// person finds who a Backstage user is at the sign-in issuer. The user keeps the catalog's address
// whichever rule applies, so that even a wrong mapping does not let them approve their own request.
func (b *Backstage) person(ctx context.Context, ref string) (User, error) {
	parts := entityRef.FindStringSubmatch(strings.ToLower(ref))
	if parts == nil || parts[1] != "user" {
		return User{}, unmapped("Backstage calls you %.100q, which is not a user's reference.", ref)
	}
	ref = parts[0]
	var entity userEntity
	if b.config.CatalogToken != "" {
		var err error
		entity, err = ask[userEntity](ctx, b, "/api/catalog/entities/by-name/user/"+parts[2]+"/"+url.PathEscape(parts[3]), b.config.CatalogToken)
		if err != nil && !errors.Is(err, errNotInBackstage) {
			return User{}, err
		}
	}
	user := User{Name: cmp.Or(entity.Spec.Profile.DisplayName, parts[3]), Email: entity.Spec.Profile.Email}
	if subject := cmp.Or(b.config.Users[ref], entity.Metadata.Annotations[b.config.SubjectAnnotation]); subject != "" {
		user.ID = b.home + "#" + subject
		return user, nil
	}
	const askAdmin = "Ask an admin of Claimdesk to list you under users."
	switch {
	case b.config.SubjectAnnotation != "":
		return User{}, unmapped("Backstage's catalog gives %s no annotation %s, so Claimdesk cannot tell who you are. %s", ref, b.config.SubjectAnnotation, askAdmin)
	case user.Email == "":
		return User{}, unmapped("Backstage's catalog gives %s no e-mail address, so Claimdesk cannot tell who you are. %s", ref, askAdmin)
	}
	ids, err := b.people.PeopleWithEmail(ctx, user.Email, time.Now().Add(-addressLasts))
	if err != nil {
		return User{}, fmt.Errorf("%w: %w", ErrIssuerUnavailable, err)
	}
	switch ids = slices.DeleteFunc(ids, func(id string) bool { return !strings.HasPrefix(id, b.home+"#") }); len(ids) {
	case 0:
		return User{}, unmapped("Nobody has lately signed in to Claimdesk with the e-mail address of %s. Sign in there once, then try again.", ref)
	case 1:
		user.ID = ids[0]
		return user, nil
	}
	return User{}, unmapped("Several people have signed in to Claimdesk with the e-mail address of %s. %s", ref, askAdmin)
}

func (b *Backstage) groups(ctx context.Context, ref, userToken string) ([]string, error) {
	info, err := ask[struct {
		Claims struct {
			Sub string
			Ent []string
		}
	}](ctx, b, "/api/auth/v1/userinfo", userToken)
	if err != nil {
		return nil, err
	}
	if info.Claims.Sub != ref {
		return nil, errors.New("userinfo describes another user")
	}
	var groups []string
	for _, owned := range info.Claims.Ent {
		if group := b.config.group(strings.ToLower(owned)); group != "" {
			groups = append(groups, group)
		}
	}
	slices.Sort(groups)
	return slices.Compact(groups), nil
}

// group maps an entity reference to a group of claimdesk.yaml, or to "".
func (c BackstageConfig) group(ref string) string {
	if group, listed := c.Groups[ref]; listed {
		return group
	}
	if name, found := strings.CutPrefix(ref, "group:"+c.GroupNamespace+"/"); found && c.GroupNamespace != "" {
		return name
	}
	return ""
}

// GroupRef returns the Backstage entity that stands for a group of claimdesk.yaml, or "" if none can.
func (c BackstageConfig) GroupRef(group string) string {
	for _, ref := range slices.Sorted(maps.Keys(c.Groups)) {
		if c.Groups[ref] == group && strings.HasPrefix(ref, "group:") {
			return ref
		}
	}
	return entityRef.FindString("group:" + cmp.Or(c.GroupNamespace, "default") + "/" + strings.ToLower(group))
}
