package source

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/claimdesk/claimdesk/internal/secure"
)

func parseImage(image string) (name.Reference, error) {
	reference, err := name.ParseReference(image, name.WithDefaultRegistry(""))
	if err == nil && reference.Context().RegistryStr() == "" {
		// The default registry differs between Crossplane's versions.
		err = errors.New("its name must start with the registry's")
	}
	return reference, err
}

// repositoryOf leaves out an image's tag and digest.
func repositoryOf(image string) string {
	if reference, err := parseImage(image); err == nil {
		return reference.Context().Name()
	}
	return image
}

func (s *Store) options(ctx context.Context) []remote.Option {
	return []remote.Option{
		remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain),
		// The client would use plain HTTP for any private address.
		remote.WithTransport(secure.Transport{Next: s.Transport}),
		// Whoever calls Fetch tries again.
		remote.WithRetryStatusCodes(),
	}
}

func (s *Store) pull(ctx context.Context, image string, held *Package) (*Package, error) {
	reference, err := parseImage(image)
	if err != nil {
		return nil, err
	}
	descriptor, err := remote.Get(reference, s.options(ctx)...)
	if err != nil {
		return nil, err
	}
	if held != nil && held.Digest == descriptor.Digest.String() {
		return held, nil
	}
	content, err := descriptor.Image()
	if err != nil {
		return nil, err
	}
	stream, err := packageStream(content)
	if err != nil {
		return nil, err
	}
	found := &Package{Name: image, Digest: descriptor.Digest.String()}
	return found, found.read(stream)
}

// choose returns the image that Crossplane installs for a dependency: the highest version in its range.
func (s *Store) choose(ctx context.Context, need Dependency) (string, error) {
	if strings.HasPrefix(need.Version, "sha256:") {
		return need.Repository + "@" + need.Version, nil
	}
	accepted, err := semver.NewConstraint(need.Version)
	if err != nil {
		return "", err
	}
	reference, err := parseImage(need.Repository)
	if err != nil {
		return "", err
	}
	tags, err := remote.List(reference.Context(), s.options(ctx)...)
	if err != nil {
		return "", err
	}
	var best *semver.Version
	for _, tag := range tags {
		if version, err := semver.NewVersion(tag); err == nil && accepted.Check(version) && (best == nil || version.GreaterThan(best)) {
			best = version
		}
	}
	if best == nil {
		return "", fmt.Errorf("none of its %d tags is in that range", len(tags))
	}
	return reference.Context().Tag(best.Original()).Name(), nil
}
