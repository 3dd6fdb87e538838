package manifest_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/manifest"
)

func sampleObject() manifest.Object {
	return manifest.Object{"spec": manifest.Object{"ports": []any{manifest.Object{"name": "http"}}, "a.b/c": nil, "": "x"}}
}

func TestWalkAndLookupAgree(t *testing.T) {
	object := sampleObject()
	var got []string
	manifest.Walk(nil, object, func(path manifest.Path, value any) {
		got = append(got, path.String())
		if found, ok := path.Lookup(object); !ok || !manifest.Equal(found, value) {
			t.Errorf("%s leads to %v, not %v", path, found, value)
		}
	})
	want := []string{"", "spec", `spec[""]`, `spec["a.b/c"]`, "spec.ports", "spec.ports[0]", "spec.ports[0].name"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	ports := manifest.Keys("spec", "ports")
	for _, path := range []manifest.Path{ports.Item(1), ports.Item(-1), ports.Key("name"), manifest.Keys("spec").Item(0), manifest.Keys("a", "b")} {
		if value, found := path.Lookup(object); found {
			t.Errorf("%s leads to %v", path, value)
		}
	}
}

func TestPathsDoNotShareSteps(t *testing.T) {
	path := manifest.Keys("a", "b")
	parent := path[:1]
	key, item := parent.Key("c"), parent.Item(0)
	manifest.Walk(parent, sampleObject(), func(manifest.Path, any) {})
	if diff := cmp.Diff([]string{"a.b", "a.c", "a[0]"}, []string{path.String(), key.String(), item.String()}); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if !path.Within(parent) || !path.Within(path) || parent.Within(path) || key.Within(path) {
		t.Error("Within does not follow prefixes")
	}
}

func TestGettersIgnoreOtherTypes(t *testing.T) {
	object := sampleObject()
	if manifest.Text(object, "spec", "") != "x" || len(manifest.List(object, "spec", "ports")) != 1 || len(manifest.Mapping(object, "spec")) != 3 {
		t.Error("a value was not found")
	}
	if manifest.Text(object, "spec") != "" || manifest.List(object, "spec") != nil || manifest.Mapping(object, "spec", "ports", "x") != nil || manifest.Get(nil, "a") != nil {
		t.Error("a value of another type was returned")
	}
}

func TestCloneIsDeep(t *testing.T) {
	object := sampleObject()
	clone := manifest.Clone(object)
	if !manifest.Equal(object, clone) {
		t.Fatal("the clone differs")
	}
	manifest.List(clone, "spec", "ports")[0].(manifest.Object)["name"] = "grpc"
	if manifest.Equal(object, clone) || !manifest.Equal(object, sampleObject()) {
		t.Error("the clone shares a value with its original")
	}
}

func TestEqualTellsEmptyValuesApart(t *testing.T) {
	values := []any{nil, "", false, int64(0), []any{}, []any{nil}, manifest.Object{}, manifest.Object{"a": nil}, manifest.Object{"b": nil}}
	for i, a := range values {
		for j, b := range values {
			if manifest.Equal(a, b) != (i == j) {
				t.Errorf("Equal(%#v, %#v) = %v", a, b, i != j)
			}
		}
	}
}
