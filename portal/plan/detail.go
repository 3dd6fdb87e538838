package plan

import (
	"strings"

	"github.com/claimdesk/claimdesk/gitops/flux"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/request"
)

// Detail is a resource with its content.
type Detail struct {
	Resource
	// Spec, Labels and Annotations are as a requester reads them, without Flux's escapes.
	Spec        manifest.Object `json:"spec"`
	Labels      manifest.Object `json:"labels,omitempty"`
	Annotations manifest.Object `json:"annotations,omitempty"`
	YAML        string          `json:"yaml"`
	// Revision names the content that an edit starts from.
	Revision string `json:"revision"`
	// Encrypted marks a SOPS document, which is read-only.
	Encrypted    bool                  `json:"encrypted"`
	Applications []request.Application `json:"applications"`
}

// Detail reads a resource of this snapshot.
func (s *Snapshot) Detail(r Resource) Detail {
	file, stored := s.Commit.Tree.File(r.Path), r.document.Object()
	data, _ := file.Bytes()                           // it was parsed, so it can be read
	effective, _ := s.Graph.Effective(r.Path, stored) // a broken build is among the Problems
	typed := s.typed(r.Path, stored)
	return Detail{
		Resource: r, Spec: manifest.Mapping(typed, "spec"),
		Labels: manifest.Mapping(typed, "metadata", "labels"), Annotations: manifest.Mapping(typed, "metadata", "annotations"),
		YAML: documentText(data, r.document.Line), Revision: file.Hash(), Encrypted: stored["sops"] != nil,
		Applications: applications(effective),
	}
}

func applications(effective []flux.Effective) []request.Application {
	all := []request.Application{}
	for _, e := range effective {
		if e.Object != nil {
			all = append(all, request.Application{
				Kustomization: e.Application.Name, Root: e.Application.Root, Namespace: manifest.Identify(e.Object).Namespace,
				Name: manifest.Identify(e.Object).Name, Suspended: e.Application.Suspended, Prunes: e.Prunes,
			})
		}
	}
	return all
}

// documentText returns the document around a line as it is written, leaving out the file's others.
func documentText(data []byte, line int) string {
	var document strings.Builder
	number := 0
	for text := range strings.Lines(strings.TrimPrefix(string(data), "\ufeff")) {
		number++
		rest, marked := strings.CutPrefix(text, "---")
		if marked && (rest == "" || strings.ContainsAny(rest[:1], " \t\r\n")) {
			if number > line {
				break
			}
			document.Reset()
			text = strings.TrimLeft(rest, " \t\r\n")
		}
		document.WriteString(text)
	}
	return document.String()
}
