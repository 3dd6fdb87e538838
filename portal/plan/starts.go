package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/config"
	"github.com/claimdesk/claimdesk/portal/refusal"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/schemas"
)

// Preset is an example manifest that a new resource can start from.
type Preset struct {
	config.Preset
	Kind   *schemas.Kind
	Object manifest.Object
}

// Presets lists the usable presets of a kind, in any of its versions.
func (s *Snapshot) Presets(kind *schemas.Kind) []Preset {
	var presets []Preset
	for _, named := range s.Config.Presets {
		if preset, err := s.preset(named); err == nil && preset.Kind.Kind == kind.Kind && preset.Kind.Group == kind.Group {
			presets = append(presets, preset)
		}
	}
	return presets
}

func (s *Snapshot) preset(named config.Preset) (Preset, error) {
	file := s.Commit.Tree.File(named.Path)
	if file == nil {
		return Preset{}, errors.New("the repository has no such file")
	}
	documents, err := file.Documents()
	if err != nil {
		return Preset{}, err
	}
	if len(documents) != 1 || documents[0].Object()["sops"] != nil {
		return Preset{}, errors.New("its file must hold one manifest, and not be encrypted")
	}
	object := s.typed(named.Path, documents[0].Object())
	id := manifest.Identify(object)
	kind, err := s.Catalog.Find(id.APIVersion, id.Kind)
	return Preset{named, kind, object}, err
}

// isOnlyPreset reports whether a file is an example, rather than a resource that also serves as one.
func (s *Snapshot) isOnlyPreset(path string) bool {
	return slices.ContainsFunc(s.Config.Presets, func(p config.Preset) bool { return p.Path == path }) && len(s.Graph.Applications(path)) == 0
}

func (s *Snapshot) presetProblems() []Problem {
	var problems []Problem
	for _, named := range s.Config.Presets {
		preset, err := s.preset(named)
		if err != nil {
			problems = append(problems, Problem{named.Path, fmt.Sprintf("The preset %s is not offered: %v", named.Name, err)})
			continue
		}
		// A preset may leave values to the requester, so only what it does say is judged.
		for _, finding := range preset.Kind.Validate(context.Background(), schemas.Submission{Object: preset.Object}).List {
			if _, set := finding.Path.Lookup(preset.Object); set && len(finding.Path) > 1 && preset.Kind.Spec.At(finding.Path[1:]) == nil && finding.Path[0].Key == "spec" {
				problems = append(problems, Problem{named.Path, fmt.Sprintf("In the preset %s, %s", named.Name, finding.Message)})
			}
		}
	}
	return problems
}

// AtRevision returns a resource as a requester reads it, from an earlier content of its file.
func (s *Snapshot) AtRevision(r Resource, revision string, blobs Blobs) (manifest.Object, error) {
	id := s.Identify(r.document.Object())
	stored, err := s.storedAt(blobs, revision, request.Intent{APIVersion: id.APIVersion, Kind: id.Kind, Name: id.Name, Namespace: id.Namespace})
	if _, refused := errors.AsType[*refusal.Error](err); refused || stored["sops"] != nil {
		return nil, refusal.New(refusal.NotFound, "That version of the file does not hold this resource in a form that can be read.")
	} else if err != nil {
		return nil, err
	}
	return s.typed(r.Path, stored), nil
}
