package source

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/claimdesk/claimdesk/manifest"
)

// maxPackageBytes bounds a package once it is unpacked.
const maxPackageBytes = 64 << 20

// packageStream returns an image's package.yaml: from the layer marked as its base, or else from all its layers.
func packageStream(image v1.Image) ([]byte, error) {
	archive, err := baseLayer(image)
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	limited := &io.LimitedReader{R: archive, N: maxPackageBytes}
	var stream []byte
	for entries := tar.NewReader(limited); err == nil; {
		var header *tar.Header
		if header, err = entries.Next(); err == nil && stream == nil && path.Base(header.Name) == "package.yaml" {
			stream, err = io.ReadAll(entries)
		}
	}
	if errors.Is(err, io.EOF) {
		_, err = io.Copy(io.Discard, limited) // A layer's digest is checked at its very end.
	}
	switch {
	case limited.N == 0:
		return nil, errors.New("it is larger than the limit of 64 MiB")
	case err != nil:
		return nil, fmt.Errorf("unpack the image: %w", err)
	case stream == nil:
		return nil, errors.New("the image has no package.yaml, so it is not a Crossplane package")
	}
	return stream, nil
}

func baseLayer(image v1.Image) (io.ReadCloser, error) {
	index, err := image.Manifest()
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(index.Layers, func(layer v1.Descriptor) bool { return layer.Annotations["io.crossplane.xpkg"] == "base" })
	if i < 0 {
		return mutate.Extract(image), nil
	}
	layer, err := image.LayerByDigest(index.Layers[i].Digest)
	if err != nil {
		return nil, err
	}
	return layer.Uncompressed()
}

// read makes each document of package.yaml a file, since the whole may be past the limit for one.
func (p *Package) read(stream []byte) error {
	kind := ""
	for reader := yaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(stream))); ; {
		data, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		var documents []manifest.Document
		if err == nil {
			documents, err = manifest.Parse(data)
		}
		if err != nil {
			return fmt.Errorf("package.yaml: %w", err)
		}
		for _, document := range documents {
			if id := manifest.Identify(document.Object()); id.Group() == "meta.pkg.crossplane.io" {
				kind, p.Needs = id.Kind, dependencies(document.Object())
			}
		}
		p.Files = append(p.Files, File{Data: data})
	}
	if kind != "Configuration" {
		return fmt.Errorf("it is a %s package, not a Configuration", cmp.Or(kind, "nameless"))
	}
	return nil
}

// dependencies lists the Configurations in dependsOn, which has two spellings.
func dependencies(meta manifest.Object) []Dependency {
	var needs []Dependency
	for _, item := range manifest.List(meta, "spec", "dependsOn") {
		entry, _ := item.(manifest.Object)
		repository := manifest.Text(entry, "configuration")
		if entry["kind"] == "Configuration" {
			repository = manifest.Text(entry, "package")
		}
		if repository != "" {
			needs = append(needs, Dependency{repository, manifest.Text(entry, "version")})
		}
	}
	return needs
}
