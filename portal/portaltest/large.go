package portaltest

import (
	"fmt"
	"os"
	"testing"

	"github.com/claimdesk/claimdesk/gitops/flux/fluxtest"
	"github.com/claimdesk/claimdesk/gitops/gittest"
	"github.com/claimdesk/claimdesk/schemas/schematest"
)

// Large makes a repository of Widgets named app-0, app-1 and so on. Its target dev, without review, is apps/team-0.
func Large(tb testing.TB, resources int, layout fluxtest.Layout) *gittest.Repository {
	tb.Helper()
	contents := fluxtest.Generate(resources, layout, func(name, namespace string) string {
		return fmt.Sprintf(`apiVersion: test.example.org/v1
kind: Widget
metadata:
  name: %s
  namespace: %s
spec:
  size: small # enough for now
  replicas: 1
  scaling: {min: 1, max: 4}
  args: [--listen, ":8080"]
  ports:
    - name: http
      port: 8080
  tags:
    owner: %[2]s
`, name, namespace)
	})
	contents["apis/widget.yaml"] = schematest.WidgetXRD
	contents["claimdesk.yaml"] = `version: 1
schemas: [{path: apis}]
admins: [platform]
targets:
  - {name: dev, path: apps/team-0, namespace: team-0, owners: [team-a], review: none}
  - {name: rest, path: apps, owners: [team-a]}
`
	return Copy(tb, os.DirFS(fluxtest.Write(tb, fluxtest.Tree(contents))))
}
