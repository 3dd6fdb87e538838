package config_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/portal/config"
)

const sample = `version: 1
admins: [platform]
targets:
  - name: shop
    path: ./apps/shop/
  - name: shop-prod
    path: apps/shop/prod
    layout: "{name}/app.yaml"
`

func TestTargets(t *testing.T) {
	c, err := config.Parse([]byte(sample))
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{"apps/shop/a.yaml": "shop", "apps/shop/prod/a.yaml": "shop-prod", "apps/shop/production.yaml": "shop", "apps/shopping/a.yaml": "_"} {
		if got := c.TargetOf(path); got != want {
			t.Errorf("%s belongs to %s, want %s", path, got, want)
		}
	}
	shop := c.Target("shop")
	if shop.Review != config.ReviewRequired || shop.Deletes != config.ReviewRequired || shop.Approvals != 1 {
		t.Errorf("the defaults are not the safe ones: %+v", shop)
	}
	if got := shop.FileFor("SQLInstance", "db") + " " + c.Target("shop-prod").FileFor("App", "web"); got != "apps/shop/sqlinstance-db.yaml apps/shop/prod/web/app.yaml" {
		t.Error(got)
	}
}

func TestAFileAsPeopleSaveItReadsTheSame(t *testing.T) {
	want, _ := config.Parse([]byte(sample))
	for _, text := range []string{"\ufeff" + sample, strings.ReplaceAll(sample, "\n", "\r\n"), "---\n# empty\n---\n" + sample + "---\n"} {
		got, err := config.Parse([]byte(text))
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		if diff := cmp.Diff(want.Targets, got.Targets, cmp.AllowUnexported(config.Target{})); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
}

func TestErrorsNameFileAndLine(t *testing.T) {
	for extra, want := range map[string]string{
		"    ownres: [a]\n":                                                       "claimdesk.yaml:9: targets[1].ownres: unknown key; did you mean owners?",
		"    review: maybe\n":                                                     "claimdesk.yaml:9: targets[1].review: value must be one of",
		"  - {name: shop, path: x}\n":                                             "claimdesk.yaml:9: targets[2].name: another target is named shop",
		"  - {name: x, path: ../x}\n":                                             "claimdesk.yaml:9: targets[2].path: the path must stay inside",
		"  - {name: x, path: x, layout: '../{name}.yaml'}\n":                      "claimdesk.yaml:9: targets[2].layout: the path must stay inside",
		"    metadata: [kustomize.toolkit.fluxcd.io/prune]\n":                     "claimdesk.yaml:9: targets[1].metadata[0]: kustomize.toolkit.fluxcd.io/prune is reserved",
		"policies:\n  - {name: p, when: 'object.(', effect: deny}\n":              "claimdesk.yaml:10: policies[0].when: ",
		"policies:\n  - {name: p, when: 'true', effect: deny, targets: [shpo]}\n": "claimdesk.yaml:10: policies[0].targets[0]: no target is named shpo",
		"admins: [again]\n":                                                       `claimdesk.yaml: line 9: the key "admins" is given twice`,
		"---\nversion: 1\n":                                                       "claimdesk.yaml:10: the file must hold one document",
	} {
		if _, err := config.Parse([]byte(sample + extra)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", extra, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, extra := range []string{
		"", "    ownres: [a]\n", "hints: {a/b~: ../c}\nschemas: [{git: {url: a, ref: b, path: c}}, {pins: d}]\n",
		"costs: {App: {monthly: '1.0', currency: USD}}\npolicies: [{name: p, when: 'cost.change > 1', effect: deny, targets: [shop]}]\n",
	} {
		f.Add(sample + extra)
	}
	f.Add("fields:\n  spec.a: {showWhen: spec.b}\n")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := config.ParseHints("hints.yaml", []byte(text)); err != nil && !strings.HasPrefix(err.Error(), "hints.yaml:") {
			t.Errorf("the error does not name the file: %v", err)
		}
		c, err := config.Parse([]byte(text))
		if err != nil {
			if !strings.HasPrefix(err.Error(), config.FileName+":") {
				t.Errorf("the error does not name the file: %v", err)
			}
			return
		}
		for _, target := range c.Targets {
			if name := target.FileFor("App", "web"); files.CheckPath(name) != nil || !files.Within(name, target.Path) {
				t.Errorf("the target at %q writes %q", target.Path, name)
			}
		}
	})
}
