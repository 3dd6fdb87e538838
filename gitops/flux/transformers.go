package flux

import (
	"fmt"
	"maps"
	"slices"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/claimdesk/claimdesk/manifest"
)

// The transformers here change only metadata, except in the few kinds that kustomize knows more about.
// Those go to kustomize; the rest skip it, which is a thousand times faster.

func isWorkload(kind string) bool {
	switch kind {
	case "Deployment", "ReplicaSet", "ReplicationController", "DaemonSet", "StatefulSet", "Job", "CronJob":
		return true
	}
	return false
}

func namespaceOperation(namespace string) *operation {
	return &operation{
		rename: func(id resid.ResId) resid.ResId {
			if !id.IsClusterScoped() {
				id.Namespace = namespace
			} else if id.Kind == "Namespace" {
				id.Name = namespace
			}
			return id
		},
		apply: func(s *subject, _ *step) error {
			if id := s.ids.current(); id.IsClusterScoped() || id.Kind == "RoleBinding" || id.Kind == "ClusterRoleBinding" {
				return s.kustomize(job{Settings: types.Kustomization{Namespace: namespace}})
			}
			s.metadata()["namespace"] = namespace
			return nil
		},
	}
}

func affixOperation(prefix, suffix string) *operation {
	return &operation{
		selects: func(ids history) bool {
			id := ids[0]
			return id.Kind != "CustomResourceDefinition" && id.Kind != "Namespace" &&
				(id.Kind != "APIService" || id.Group != "apiregistration.k8s.io")
		},
		rename: func(id resid.ResId) resid.ResId {
			id.Name = prefix + id.Name + suffix
			return id
		},
		apply: func(s *subject, _ *step) error {
			s.metadata()["name"] = prefix + s.ids.current().Name + suffix
			return nil
		},
	}
}

func labelOperation(label types.Label) *operation {
	return &operation{apply: func(s *subject, _ *step) error {
		kind := s.ids.current().Kind
		if len(label.FieldSpecs) > 0 || isWorkload(kind) || kind == "Service" || kind == "PodDisruptionBudget" || kind == "NetworkPolicy" {
			return s.kustomize(job{Settings: types.Kustomization{Labels: []types.Label{label}}})
		}
		return s.addPairs("labels", label.Pairs)
	}}
}

func annotationOperation(pairs map[string]string) *operation {
	return &operation{apply: func(s *subject, _ *step) error {
		if isWorkload(s.ids.current().Kind) {
			return s.kustomize(job{Settings: types.Kustomization{CommonAnnotations: pairs}})
		}
		return s.addPairs("annotations", pairs)
	}}
}

func (s *subject) addPairs(field string, pairs map[string]string) error {
	if len(pairs) == 0 {
		return nil
	}
	metadata := s.metadata()
	existing, isMapping := metadata[field].(manifest.Object)
	if !isMapping && metadata[field] != nil {
		return fmt.Errorf("metadata.%s is not a mapping", field)
	}
	merged := make(manifest.Object, len(existing)+len(pairs))
	maps.Copy(merged, existing)
	for key, value := range pairs {
		merged[key] = value
	}
	metadata[field] = merged
	return nil
}

// tidyAnnotations does what the end of every build does: values become text, and an empty mapping goes.
func (s *subject) tidyAnnotations() {
	metadata := s.metadata()
	annotations, isMapping := metadata["annotations"].(manifest.Object)
	if len(annotations) == 0 {
		if isMapping || metadata["annotations"] == nil {
			delete(metadata, "annotations")
		}
		return
	}
	annotations = maps.Clone(annotations)
	metadata["annotations"] = annotations
	for key, value := range annotations {
		switch value.(type) {
		case string:
		case nil, []any, manifest.Object:
			annotations[key] = ""
		default:
			annotations[key] = manifest.Scalar(value)
		}
	}
}

func imageOperation(images []types.Image) *operation {
	leadsToImages := func(text string) bool { return text == "containers" || text == "initContainers" }
	return &operation{apply: func(s *subject, _ *step) error {
		spec := manifest.Mapping(s.object, "spec")
		if spec["volumes"] == nil && spec["template"] == nil && spec["jobTemplate"] == nil && !anyText(s.object, leadsToImages) {
			return nil
		}
		return s.kustomize(job{Settings: types.Kustomization{Images: images}})
	}}
}

func replicaOperation(replica types.Replica) *operation {
	return &operation{
		needs: fmt.Sprintf("the workload %s, whose replicas are set", replica.Name),
		selects: func(ids history) bool {
			return slices.Contains([]string{"Deployment", "ReplicaSet", "ReplicationController", "StatefulSet"}, ids.current().Kind) &&
				slices.ContainsFunc(ids, func(id resid.ResId) bool { return id.Name == replica.Name })
		},
		apply: func(s *subject, _ *step) error {
			return s.kustomize(job{Settings: types.Kustomization{Replicas: []types.Replica{{Name: s.ids.current().Name, Count: replica.Count}}}})
		},
	}
}

// varOperation stands for a deprecated kustomize var: the build needs the resource that it reads.
func varOperation(variable types.Var) *operation {
	wanted := resid.ResId{Gvk: variable.ObjRef.GVK(), Name: variable.ObjRef.Name, Namespace: variable.ObjRef.Namespace}
	return &operation{
		needs:   fmt.Sprintf("the resource %s, which the var %s reads", wanted, variable.Name),
		selects: selectedBy(wanted),
		apply:   func(*subject, *step) error { return nil },
	}
}

func selectedBy(wanted resid.ResId) func(history) bool {
	return func(ids history) bool {
		return slices.ContainsFunc(ids, func(id resid.ResId) bool { return id.IsSelectedBy(wanted) })
	}
}

// doubtOperation stands for a transformer that was not followed.
func doubtOperation() *operation {
	return &operation{apply: func(s *subject, at *step) error {
		s.doubt = at.file
		return nil
	}}
}
