package web

import (
	"maps"
	"net/url"
	"strings"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas/form"
)

// erase takes secrets out, so that they are neither shown again nor kept. It leaves the YAML view, whose text holds them.
func (e *editor) erase(secrets []manifest.Path) {
	e.text = nil
	for _, path := range secrets {
		switch {
		case len(path) == 0:
			e.change.Description = ""
		case len(path) == 3 && path[0].Key == "metadata":
			delete(e.change.Labels, path[2].Key)
			delete(e.change.Annotations, path[2].Key)
		case len(path) == 2 && path[0].Key == "metadata" && path[1].Key != "name":
			e.clearMetadata() // one of the keys is the secret
		case path[0].Key == "metadata":
			e.change.Name = ""
		default:
			e.form.Erase(path)
		}
	}
}

// safeValues is the editor's state without any secret, or nil if the secret cannot be told from the rest.
// It looks further than the plan does: at hidden fields, at comments, and at text that is not a value yet.
func (e *editor) safeValues() url.Values {
	scanner, safe := e.visit.snapshot, *e
	var err error
	// In the copy, no condition hides anything.
	if safe.form, err = form.Parse(e.kind, e.form.Values()); err != nil {
		return nil
	}
	safe.change.Labels, safe.change.Annotations = maps.Clone(e.change.Labels), maps.Clone(e.change.Annotations)
	var secrets []manifest.Path
	for _, secret := range scanner.Scan(contentOf(e.existing), safe.object()) {
		secrets = append(secrets, secret.Path)
	}
	if len(scanner.ScanText(e.change.Description)) > 0 {
		secrets = append(secrets, nil)
	}
	readable := safe.readable()
	if module, found := scanner.ModuleBehind(e.kind); found {
		if !readable && module.NamesSensitive(e.unreadText()) {
			return nil
		}
		secrets = append(secrets, module.Plaintext(contentOf(e.existing), safe.object())...)
	}
	if len(secrets) > 0 || e.text != nil && len(scanner.ScanText(e.text.yaml)) > 0 {
		if e.text != nil && !readable {
			return nil
		}
		safe.erase(secrets)
	}
	safe.followHints()
	values := safe.values()
	for name := range values {
		path, role, ofSpec := strings.Cut(name, ":")
		if ofSpec && len(scanner.Scan(nil, manifest.Object{path[strings.LastIndex(path, "/")+1:]: unjudged(values.Get(name), role, readable)})) > 0 {
			values.Del(name)
			values.Set(withheldMark, "1")
		}
	}
	if len(secrets) > 0 {
		values.Set(withheldMark, "1")
	}
	return values
}

// unreadText is all that was typed as YAML, where a field may stand under any name.
func (e *editor) unreadText() string {
	if e.text != nil {
		return e.text.yaml
	}
	var typed strings.Builder
	for name, values := range e.form.Values() {
		if _, role, _ := strings.Cut(name, ":"); role == string(form.YAML) || role == "other" {
			typed.WriteString(name + ": " + strings.Join(values, "\n") + "\n")
		}
	}
	return typed.String()
}

// unjudged is the part of a box's text that a scan of the resource has not seen.
func unjudged(text, role string, readable bool) string {
	if !readable {
		return text
	}
	var comments strings.Builder
	for line := range strings.Lines(text) {
		if _, comment, found := strings.Cut(line, "#"); found && (role == string(form.YAML) || role == "other") {
			comments.WriteString(comment)
		}
	}
	return comments.String()
}
