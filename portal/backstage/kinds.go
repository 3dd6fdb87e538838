package backstage

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/claimdesk/claimdesk/portal/config"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/schemas"
	"github.com/claimdesk/claimdesk/schemas/form"
)

const keptKinds = 2048

// offer is all that a kind's entities are made from, beside the kind.
type offer struct {
	// Names has the name of the API entity under "", and of each template under its action.
	Names   map[request.Action]string
	Title   string
	Owner   string
	Targets []*config.Target
	Hints   form.Hints
}

type kindKey struct {
	kind  *schemas.Kind
	offer string
}

// kindNames names a kind's entities. The version that stands for the kind goes without a suffix,
// so that links to its templates survive a new version.
func kindNames(catalog *schemas.Catalog, kind *schemas.Kind) (names map[request.Action]string, title string) {
	readable, title, version := kind.Kind+"."+kind.Group, kind.Kind, ""
	versions := catalog.Named(kind.Kind)
	if versions[slices.IndexFunc(versions, func(k *schemas.Kind) bool { return k.Group == kind.Group })] != kind {
		version = strings.TrimPrefix(kind.APIVersion, kind.Group+"/")
		readable += "_" + version
	}
	if version != "" || slices.ContainsFunc(versions, func(k *schemas.Kind) bool { return k.Group != kind.Group }) {
		title += " (" + kind.APIVersion + ")"
	}
	differsInCase := slices.ContainsFunc(catalog.Kinds(), func(k *schemas.Kind) bool {
		return k.Group == kind.Group && k.Kind != kind.Kind && strings.EqualFold(k.Kind, kind.Kind)
	})
	names = map[request.Action]string{}
	for _, action := range []request.Action{"", request.Create, request.Update, request.Delete} {
		names[action] = entityName(strings.TrimPrefix(string(action)+"-"+readable, "-"), differsInCase, string(action), kind.Kind, kind.Group, version)
	}
	return names, title
}

// kindEntities returns the API entity and the templates of a kind, as YAML documents.
func (d *Door) kindEntities(s *plan.Snapshot, offered plan.Offer) ([]byte, error) {
	kind := offered.Kind
	o := offer{Owner: d.ownerOf(s.Config.Admins), Targets: offered.Targets, Hints: s.Hints(kind.Kind)}
	o.Names, o.Title = kindNames(s.Catalog, kind)
	key := kindKey{kind, plan.Hash(o)}
	if text, found := d.kinds.Get(key); found {
		return text, nil
	}
	api, err := o.api(kind)
	if err != nil {
		return nil, err
	}
	entities := []any{api}
	if len(o.Targets) > 0 {
		entities = append(entities, o.template(kind, request.Create), o.template(kind, request.Update), o.template(kind, request.Delete))
	}
	var text []byte
	for _, each := range entities {
		document, err := yamlOf(each)
		if err != nil {
			return nil, err
		}
		text = append(append(text, "---\n"...), document...)
	}
	d.kinds.Add(key, text)
	return text, nil
}

type apiSpec struct {
	Type       string `json:"type"`
	Lifecycle  string `json:"lifecycle"`
	Owner      string `json:"owner"`
	Definition string `json:"definition"`
}

// openAPI is the least document that Backstage's API page draws a schema from.
type openAPI struct {
	OpenAPI string `json:"openapi"`
	Info    struct {
		Title   string `json:"title"`
		Version string `json:"version"`
	} `json:"info"`
	Paths      struct{} `json:"paths"`
	Components struct {
		Schemas map[string]json.Marshaler `json:"schemas"`
	} `json:"components"`
}

func (o offer) api(kind *schemas.Kind) (entity[apiSpec], error) {
	document := openAPI{OpenAPI: "3.0.3"}
	document.Info.Title, document.Info.Version = kind.Kind, kind.APIVersion
	document.Components.Schemas = map[string]json.Marshaler{kind.Kind + "Spec": kind.Spec.Schema.ToKubeOpenAPI()}
	definition, err := yamlOf(document)
	lifecycle := "production"
	if kind.Deprecation != "" {
		lifecycle = "deprecated"
	}
	about := metadata{Name: o.Names[""], Title: o.Title, Description: cmp.Or(kind.Description, kind.APIVersion), Tags: []string{"claimdesk"}}
	return entity[apiSpec]{entityVersion, "API", about, apiSpec{"openapi", lifecycle, o.Owner, string(definition)}}, err
}
