package flux

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/claimdesk/claimdesk/gitops/files"
)

func kustomizationNames() [3]string {
	return [...]string{"kustomization.yaml", "kustomization.yml", "Kustomization"}
}

func isKustomizationFile(name string) bool {
	names := kustomizationNames()
	return slices.Contains(names[:], path.Base(name))
}

// isScanned reports whether Flux takes a file of this name from a folder that has no kustomization.
func isScanned(name string) bool {
	return strings.HasSuffix(name, ".yaml") || strings.HasSuffix(name, ".yml")
}

// kustomization is a kustomization file, parsed.
type kustomization struct {
	types.Kustomization
	// err stops every build.
	err error
	// nestedErr stops a build only below its top folder, where Flux does not rewrite the file first.
	nestedErr error
	plan      []planned
	// listing prepares the file for new entries when the first is asked for.
	listing func() *listing
}

func kustomizationOf(file *files.File) *kustomization {
	return files.Derived(file, func(file *files.File) *kustomization {
		k := &kustomization{}
		data, err := file.Bytes()
		k.listing = sync.OnceValue(func() *listing { return newListing(file, k.Resources) })
		if k.err = err; err != nil {
			return k
		}
		if k.nestedErr = k.Unmarshal(data); k.nestedErr != nil {
			k.err = yaml.Unmarshal(data, &k.Kustomization)
		}
		k.FixKustomization()
		if k.nestedErr == nil {
			k.nestedErr = k.CheckEmpty()
		}
		if wrong := k.EnforceFields(); len(wrong) > 0 {
			k.err = errors.New(wrong[0])
		}
		k.plan = planOf(&k.Kustomization)
		return k
	})
}

// bringsNothing reports whether the kustomization would add no resource to a build once it lost an entry.
func (k *kustomization) bringsNothing(without func(entry string) bool) bool {
	return k.err == nil && k.Kind != types.ComponentKind && !slices.ContainsFunc(k.Resources, func(entry string) bool { return !without(entry) }) &&
		len(k.Components)+len(k.ConfigMapGenerator)+len(k.SecretGenerator)+len(k.Generators)+len(k.HelmCharts) == 0
}

// fluxSettings is the part of a Flux Kustomization's spec that goes into its top kustomization.
type fluxSettings struct {
	TargetNamespace         string        `json:"targetNamespace"`
	NamePrefix              string        `json:"namePrefix"`
	NameSuffix              string        `json:"nameSuffix"`
	Patches                 []types.Patch `json:"patches"`
	Images                  []types.Image `json:"images"`
	Components              []string      `json:"components"`
	IgnoreMissingComponents bool          `json:"ignoreMissingComponents"`
}

// rewrite returns the top kustomization as Flux rewrites it. Its settings replace the file's own, and do not stack on them.
func (sc *scope) rewrite(k *kustomization) (*kustomization, error) {
	var flux fluxSettings
	if err := convert(sc.unit.spec, &flux); err != nil {
		return k, err
	}
	merged := *k
	merged.Namespace = cmp.Or(flux.TargetNamespace, k.Namespace)
	merged.NamePrefix, merged.NameSuffix = cmp.Or(flux.NamePrefix, k.NamePrefix), cmp.Or(flux.NameSuffix, k.NameSuffix)
	if flux.IgnoreMissingComponents {
		flux.Components = slices.DeleteFunc(flux.Components, func(entry string) bool { return !sc.find(entry).isDir })
	}
	merged.Components = slices.Concat(k.Components, flux.Components)
	merged.Patches = slices.Concat(k.Patches, flux.Patches)
	merged.Images = slices.Clone(k.Images)
	for _, image := range flux.Images {
		merged.Images = sc.setImage(merged.Images, image)
	}
	if flux.TargetNamespace+flux.NamePrefix+flux.NameSuffix != "" || len(flux.Patches)+len(flux.Images) > 0 {
		merged.plan = planOf(&merged.Kustomization)
	}
	return &merged, nil
}

// setImage replaces the entry of the same name, as Flux 2.8 does. Later releases keep the fields that the new entry leaves out.
func (sc *scope) setImage(images []types.Image, image types.Image) []types.Image {
	i := slices.IndexFunc(images, func(other types.Image) bool { return other.Name == image.Name })
	if i < 0 {
		return append(images, image)
	}
	if old := images[i]; old.NewName != "" && image.NewName == "" || old.NewTag+old.Digest != "" && image.NewTag+image.Digest == "" {
		sc.unit.note(sc.unit.file, "%s and %s each set a part of the image %s, which releases of Flux combine differently: set it whole in one", sc.unit.name, sc.file, image.Name)
	}
	images[i] = image
	return images
}
