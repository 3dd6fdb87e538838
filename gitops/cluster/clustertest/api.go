package clustertest

import (
	"encoding/json"
	"maps"
	"net/http"
	"path"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
)

func folderOf(kind schema.GroupVersionKind) string {
	if kind.Group == "" {
		return "/api/" + kind.Version
	}
	return "/apis/" + kind.GroupVersion().String()
}

func pluralOf(kind schema.GroupVersionKind) string {
	plural, _ := meta.UnsafeGuessKindToResource(kind)
	return plural.Resource
}

func reply[T any](w http.ResponseWriter, value T) {
	_ = json.NewEncoder(w).Encode(value) // fails only when the reader has gone
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.calls = append(s.calls, r.Method+" "+r.URL.RequestURI())
	down, kinds, forbidden, history := s.down, s.kinds, s.forbidden, s.history
	s.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	i := slices.IndexFunc(kinds, func(kind schema.GroupVersionKind) bool {
		return r.URL.Path == path.Join(folderOf(kind), pluralOf(kind))
	})
	switch {
	case down:
		w.WriteHeader(http.StatusServiceUnavailable)
	case i < 0:
		discover(w, r.URL.Path, kinds)
	case slices.Contains(forbidden, kinds[i].Kind):
		w.WriteHeader(http.StatusForbidden)
	case r.FormValue("watch") == "true":
		s.watch(w, r, kinds[i])
	default:
		list(w, r, kinds[i], history)
	}
}

func discover(w http.ResponseWriter, address string, kinds []schema.GroupVersionKind) {
	var groups metav1.APIGroupList
	var resources metav1.APIResourceList
	for _, kind := range kinds {
		version := metav1.GroupVersionForDiscovery{GroupVersion: kind.GroupVersion().String(), Version: kind.Version}
		if kind.Group != "" && !slices.ContainsFunc(groups.Groups, func(group metav1.APIGroup) bool { return group.Name == kind.Group }) {
			groups.Groups = append(groups.Groups, metav1.APIGroup{Name: kind.Group, Versions: []metav1.GroupVersionForDiscovery{version}, PreferredVersion: version})
		}
		if address == folderOf(kind) {
			resources.GroupVersion = version.GroupVersion
			resources.APIResources = append(resources.APIResources, metav1.APIResource{Name: pluralOf(kind), Kind: kind.Kind, Namespaced: true})
		}
	}
	switch {
	case address == "/api":
		reply(w, metav1.APIVersions{Versions: []string{"v1"}})
	case address == "/apis":
		reply(w, groups)
	case len(resources.APIResources) > 0:
		reply(w, resources)
	default:
		w.WriteHeader(http.StatusNotFound)
	}
}

func (c change) answers(r *http.Request, kind schema.GroupVersionKind) bool {
	selector, err := labels.Parse(r.FormValue("labelSelector"))
	return err == nil && c.Object.GroupVersionKind() == kind && selector.Matches(labels.Set(c.Object.GetLabels()))
}

func list(w http.ResponseWriter, r *http.Request, kind schema.GroupVersionKind, history []change) {
	objects := map[[2]string]unstructured.Unstructured{}
	for _, c := range history {
		if key := [2]string{c.Object.GetNamespace(), c.Object.GetName()}; c.answers(r, kind) {
			if objects[key] = *c.Object; c.Type == watch.Deleted {
				delete(objects, key)
			}
		}
	}
	all := &unstructured.UnstructuredList{Items: slices.Collect(maps.Values(objects))}
	all.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	all.SetResourceVersion(strconv.Itoa(len(history)))
	reply(w, all)
}

func (s *Server) watch(w http.ResponseWriter, r *http.Request, kind schema.GroupVersionKind) {
	sent, _ := strconv.Atoi(r.FormValue("resourceVersion")) // without one, from the start
	for r.Context().Err() == nil {
		s.mu.Lock()
		down, news, grown := s.down, s.history[sent:], s.grown
		s.mu.Unlock()
		if down {
			return
		}
		for _, c := range news {
			if sent++; c.answers(r, kind) {
				reply(w, c)
			}
		}
		w.(http.Flusher).Flush()
		select {
		case <-grown:
		case <-r.Context().Done():
		}
	}
}
