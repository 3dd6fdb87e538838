package backstage

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/config"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/schemas"
	"github.com/claimdesk/claimdesk/templates"
)

type resourceSpec struct {
	Type  string `json:"type"`
	Owner string `json:"owner"`
}

// resourceEntities writes an entity for each resource that a reader may see. Each is a line of JSON,
// which is YAML too, and is many times quicker to write for a large repository after every commit.
func (d *Door) resourceEntities(s *plan.Snapshot, reader auth.User) ([]byte, error) {
	d.writing.Lock()
	defer d.writing.Unlock()
	all := s.Inventory()
	readable := func(r plan.Resource) string {
		return strings.ToLower(strings.TrimSuffix(r.Name+"_"+r.Kind+"_"+r.Target, "_"+config.Unassigned))
	}
	uses, inTarget := make(map[string]int, len(all)), map[string]int{}
	for _, r := range all {
		uses[readable(r)]++
		inTarget[r.Target]++
	}
	count := 0
	for target, resources := range inTarget {
		if s.MaySee(reader, target) {
			count += resources
		}
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	written := make(map[string]bool, len(all))
	templateNames := map[*schemas.Kind]map[request.Action]string{}
	target, visible, owner := "", false, ""
	for _, r := range all {
		if r.Target != target {
			target, visible = r.Target, s.MaySee(reader, r.Target)
			owner = d.ownerOf(slices.Concat(s.Config.Target(target).Owners, s.Config.Admins))
		}
		if !visible {
			continue
		}
		name := entityName(readable(r), uses[readable(r)] > 1, manifest.Identity{APIVersion: r.APIVersion}.Group(), r.Kind, r.Name, r.Path, r.Namespace)
		if written[name] {
			continue // one file has the same resource twice
		}
		written[name] = true
		about := d.resourceMetadata(name, r)
		if kind, err := s.Catalog.Find(r.APIVersion, r.Kind); err == nil && s.Config.Target(target).Takes(kind) && s.MayRequest(reader, target) {
			if templateNames[kind] == nil {
				templateNames[kind], _ = kindNames(s.Catalog, kind)
			}
			about.Links = append(about.Links, d.templateLinks(r, templateNames[kind])...)
		}
		text.WriteString("---\n")
		if err := encoder.Encode(entity[resourceSpec]{entityVersion, "Resource", about, resourceSpec{strings.ToLower(r.Kind), owner}}); err != nil {
			return nil, fmt.Errorf("write the entity of %s: %w", r.Path, err)
		}
		if len(written) == 1 { // Entities are about the same size, and doubling the buffer would leave as much garbage.
			text.Grow(text.Len() * count * 9 / 8)
		}
	}
	return text.Bytes(), nil
}

func (d *Door) resourceMetadata(name string, r plan.Resource) metadata {
	page, edit := d.BaseURL+templates.ResourcePath(r, ""), d.BaseURL+templates.ResourcePath(r, "/edit")
	source := ""
	if d.FilesURL != "" {
		source = d.FilesURL + (&url.URL{Path: r.Path}).EscapedPath()
	}
	source = cmp.Or(source, page)
	return metadata{
		Name: name, Title: r.Name, Description: r.Kind + " in " + r.Path, Tags: []string{"claimdesk"},
		Annotations: map[string]string{"backstage.io/source-location": "url:" + source, "backstage.io/view-url": source, "backstage.io/edit-url": edit},
		Links:       []link{{Title: "Edit in Claimdesk", URL: edit}},
	}
}

// templateLinks open the kind's templates in Backstage, with the resource filled in.
func (d *Door) templateLinks(r plan.Resource, names map[request.Action]string) []link {
	app := strings.TrimSuffix(cmp.Or(d.Settings.AppURL, d.Settings.URL), "/")
	if app == "" {
		return nil // the catalog rejects an entity with a relative link
	}
	address, _ := json.Marshal(stepInput{Target: r.Target, Name: r.Name, Path: r.Path, Namespace: r.Namespace}) // texts always have a JSON form
	query := "?formData=" + url.QueryEscape(string(address))
	var links []link
	for _, action := range []request.Action{request.Update, request.Delete} {
		links = append(links, link{Title: verbOf(action), URL: app + "/create/templates/default/" + names[action] + query})
	}
	return links
}
