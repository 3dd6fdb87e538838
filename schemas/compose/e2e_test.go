//go:build e2e

package compose_test

import (
	"bytes"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/claimdesk/claimdesk/e2e/components"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas"
	"github.com/claimdesk/claimdesk/schemas/compose"
	"github.com/claimdesk/claimdesk/schemas/compose/builtin"
	"github.com/claimdesk/claimdesk/schemas/schematest"
)

// crossplane is the real engine with the real functions.
type crossplane struct {
	program   string
	addresses map[string]string
}

func startCrossplane(tb testing.TB) crossplane {
	return crossplane{components.RenderEngine(tb), components.Functions(tb)}
}

// The engine's messages are spelt out by field number, since linking its Go types would register the protocol twice.
func field(message []byte, number protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, number, protowire.BytesType), value)
}

func fields(message []byte, wanted protowire.Number) (values [][]byte) {
	for len(message) > 0 {
		number, _, tag := protowire.ConsumeTag(message)
		value, length := protowire.ConsumeBytes(message[tag:])
		if message = message[tag+length:]; number == wanted {
			values = append(values, value)
		}
	}
	return values
}

// request asks the engine to render a composite with one of the cluster's Compositions.
func (c crossplane) request(tb testing.TB, cluster []manifest.Object, composite manifest.Object, composition string) []byte {
	var input []byte
	add := func(number protowire.Number, object manifest.Object) {
		message, err := structpb.NewStruct(object)
		if err != nil {
			tb.Fatal(err)
		}
		data, _ := proto.Marshal(message)
		input = field(input, number, data)
	}
	add(1, composite)
	for _, object := range cluster {
		switch id := manifest.Identify(object); {
		case id.Kind == "Composition" && id.Name == composition:
			add(2, object)
		case schemas.IsXRD(id) && manifest.Get(object, "spec", "names", "kind") == composite["kind"]:
			add(8, object)
		case id.Kind == "EnvironmentConfig" || id.Kind == "ConfigMap":
			add(5, object)
		}
	}
	for name, address := range c.addresses {
		input = field(input, 3, field(field(nil, 1, []byte(name)), 2, []byte(address)))
	}
	return field(nil, 2, input)
}

func (c crossplane) render(tb testing.TB, request []byte) (map[string]manifest.Object, error) {
	command := exec.CommandContext(tb.Context(), c.program)
	command.Stdin, command.Stderr = bytes.NewReader(request), tb.Output()
	response, err := command.Output()
	if err != nil {
		return nil, err
	}
	composed := map[string]manifest.Object{}
	for _, data := range fields(fields(response, 2)[0], 2) {
		var message structpb.Struct
		if err := proto.Unmarshal(data, &message); err != nil {
			tb.Fatal(err)
		}
		object := builtin.Object(&message)
		composed[manifest.Text(object, "metadata", "annotations", "crossplane.io/composition-resource-name")] = object
	}
	return composed, nil
}

// agree checks that Claimdesk composes what Crossplane does: with the real functions, and with the built-ins in their place.
func (c crossplane) agree(t *testing.T, documents string, composite manifest.Object) {
	t.Helper()
	cluster, catalog := clusterOf(t, documents), schemas.NewCatalog(schemas.Define(t.Context(), "test", []byte(documents)))
	for name, addresses := range map[string]map[string]string{"real": c.addresses, "built-in": c.withoutBuiltIns()} {
		result := engineOf(t, compose.Options{Addresses: addresses, Insecure: true}).Render(t.Context(), cluster, composite)
		// The engine leaves defaults to the API server.
		defaulted := schematest.KindOf(t, catalog, composite).Default(t.Context(), composite)
		theirs, err := c.render(t, c.request(t, parse(t, documents), defaulted, result.Composition))
		if err != nil || !result.Rendered() || len(theirs) == 0 {
			t.Fatalf("%s: Crossplane gives %d resources and %v; Claimdesk says %q", name, len(theirs), err, result.Notes)
		}
		ours := map[string]manifest.Object{}
		for _, each := range result.Resources {
			if !strings.Contains(each.Key, "/") { // The engine does not go into nested composites.
				ours[each.Key] = each.Object
			}
		}
		if diff := cmp.Diff(theirs, ours); diff != "" {
			t.Errorf("%s functions (-Crossplane +Claimdesk):\n%s", name, diff)
		}
	}
}

func (c crossplane) withoutBuiltIns() map[string]string {
	return map[string]string{"function-patch-and-transform": c.addresses["function-patch-and-transform"]}
}

func platform(tb testing.TB, scope string) string {
	text, err := os.ReadFile("testdata/platform.yaml")
	if err != nil {
		tb.Fatal(err)
	}
	return string(text) + xrd("v2", "App", "scope: "+scope)
}

func TestPreviewsEqualCrossplanesOwn(t *testing.T) {
	c := startCrossplane(t)
	for _, scope := range []string{"Namespaced", "Cluster"} {
		for _, composition := range []string{"three-steps", "every-feature"} {
			for _, values := range []string{
				`{a: 1}`, `{big: 12345678901, half: 0.5, "no": "no", text: "a: b\n# c", list: [{x: null}], prefix: own}`,
				`{prefix: ` + strings.Repeat("a", 49) + `-b-c}`, `{prefix: ` + strings.Repeat("a", 50) + `-b}`, `{prefix: ` + strings.Repeat("a", 60) + `}`,
			} {
				composite := resource(t, "App", "crossplane: {compositionRef: {name: "+composition+"}}, values: "+values)
				if scope == "Cluster" {
					delete(manifest.Mapping(composite, "metadata"), "namespace")
				}
				c.agree(t, platform(t, scope), composite)
			}
		}
	}
}

func TestTheDemoComposesAsInCrossplane(t *testing.T) {
	c := startCrossplane(t)
	var documents strings.Builder
	for _, object := range slices.Concat(schematest.Objects(t, "../../portal/demo/platform/apis/*.yaml"), schematest.Objects(t, "../../portal/demo/platform/apis/*/*.yaml")) {
		if object["kind"] == "Composition" { // The real function-auto-ready is not among the tools, and only sets readiness.
			steps := manifest.List(object, "spec", "pipeline")
			manifest.Mapping(object, "spec")["pipeline"] = steps[:len(steps)-1]
		}
		text, _ := manifest.Encode(object, nil)
		documents.WriteString("---\n" + string(text))
	}
	for _, composite := range slices.Concat(schematest.Objects(t, "../../portal/demo/platform/apps/*/*/[bdw]*.yaml"), parse(t, `
apiVersion: platform.example.org/v1
kind: XQueue
metadata: {name: clicks-abcde, labels: {crossplane.io/claim-name: clicks, crossplane.io/claim-namespace: data}}
spec: {ordered: true, claimRef: {apiVersion: platform.example.org/v1, kind: Queue, name: clicks, namespace: data}}`)) {
		c.agree(t, documents.String(), composite)
	}
}

func BenchmarkThreeStepPipeline(b *testing.B) {
	c, documents := startCrossplane(b), platform(b, "Namespaced")
	cluster, composite := clusterOf(b, documents), resource(b, "App", "size: small, crossplane: {compositionRef: {name: three-steps}}")
	b.Run("Crossplane's engine", func(b *testing.B) {
		request := c.request(b, parse(b, documents), composite, "three-steps")
		for b.Loop() {
			if composed, err := c.render(b, request); len(composed) != 3 {
				b.Fatal(composed, err)
			}
		}
	})
	for name, addresses := range map[string]map[string]string{"real functions": c.addresses, "two built-ins": c.withoutBuiltIns()} {
		b.Run(name, func(b *testing.B) {
			engine := engineOf(b, compose.Options{Addresses: addresses, Insecure: true})
			for b.Loop() {
				if result := engine.Render(b.Context(), cluster, composite); len(result.Resources) != 3 {
					b.Fatal(result.Notes)
				}
			}
		})
	}
}
