package policy_test

import (
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/policy"
)

const private = "value-of-the-request"

func database(instances int64) manifest.Object {
	return manifest.Object{
		"metadata": manifest.Object{"name": "prod-db"},
		"spec":     manifest.Object{"instances": instances, "storage": "20Gi", "note": private, "zones": []any{"a", "b"}},
	}
}

// change takes a database from two instances to five.
func change(action string) policy.Input {
	in := policy.Input{
		Action: action, Kind: "Database",
		User:   policy.User{Name: "dev", Email: "dev@example.org", Groups: []string{"team-a"}},
		Target: policy.Target{Name: "prod", Namespace: "shop", Path: "apps/prod"},
	}
	if action != "create" {
		in.OldObject = database(2)
	}
	if action != "delete" {
		in.Object = database(5)
	}
	return in
}

func compile(tb testing.TB, monthly string, rules ...policy.Rule) *policy.Set {
	tb.Helper()
	set, err := policy.Compile(rules, map[string]policy.Cost{"Database": {Monthly: monthly, Currency: "EUR"}})
	if err != nil {
		tb.Fatal(err)
	}
	return set
}

const perInstance = "double(object.spec.instances) * 12.5"

// outcome is "match", "pass" or the message of a failure.
func outcome(t *testing.T, set *policy.Set, in policy.Input) string {
	t.Helper()
	results := set.Evaluate(in).Results
	if len(results) == 0 {
		return "pass"
	}
	if !results[0].Failed {
		return "match"
	}
	if results[0].Effect != policy.Review || strings.Contains(results[0].Message, private) {
		t.Errorf("a failure must ask for review and hold no value: %+v", results[0])
	}
	return results[0].Message
}

func TestRulesOnEachAction(t *testing.T) {
	for _, c := range []struct{ when, create, update, delete string }{
		{"object.spec.instances > 3", "match", "match", "pass"},
		{"object.spec.instances > 5.5", "pass", "pass", "pass"},
		{"!has(object.spec.backup)", "match", "match", "pass"},
		{"!object.?spec.?backup.orValue(false)", "match", "match", "pass"},
		{"object.spec.instances > oldObject.spec.instances", "pass", "match", "pass"},
		{"oldObject == null", "match", "pass", "pass"},
		{"null != object && object.spec.instances > 3", "match", "match", "pass"},
		{"action == 'delete' || object.spec.instances > 9", "pass", "pass", "match"},
		{"object.spec.instances > 9 || action == 'delete'", "pass", "pass", "match"},
		{"action == 'delete' && oldObject.metadata.name.startsWith('prod')", "pass", "pass", "match"},
		{"action == 'delete' && object.metadata.name.startsWith('prod')", "pass", "pass", "oldObject holds the resource"},
		{"!('admins' in user.groups) && user.email.endsWith('.org') && user.name == 'dev'", "match", "match", "match"},
		{"[target.name, target.namespace, target.path] == ['prod', 'shop', 'apps/prod']", "match", "match", "match"},
		{"quantity(object.spec.storage).isGreaterThan(quantity('10Gi'))", "match", "match", "pass"},
		{"object.spec.zones.isSorted() && object.spec.storage.find('[0-9]+') == '20'", "match", "match", "pass"},
		{"cost.change > 40", "match", "pass", "pass"},
		{"cost.monthly < cost.previous", "pass", "pass", "match"},
		{"size(composed) > 3", "no preview", "no preview", "pass"},
		{"target.name == 'dev' && size(composed) > 3", "pass", "pass", "pass"},
		{"object.spec.backup", "the field backup is not set", "the field backup is not set", "pass"},
		{"oldObject.spec.instances > 3 || object.spec.backup", "backup is not set", "backup is not set", "pass"},
		{"oldObject.spec.instances > 3 || size(composed) > 3", "no preview", "no preview", "pass"},
		{"object.spec.note", "true or false", "true or false", "pass"},
		{"object.spec[object.spec.note] == 1", "a key that it looks up", "a key that it looks up", "pass"},
		{"object.spec.zones[7] == 'a'", "shorter", "shorter", "pass"},
		{"object.spec.instances * 1.5 > 3.0", "another type", "another type", "pass"},
		{"timestamp(object.spec.note) > timestamp(0)", "cannot use the value", "cannot use the value", "pass"},
	} {
		t.Run(c.when, func(t *testing.T) {
			set := compile(t, perInstance, policy.Rule{Name: "r", When: c.when, Effect: policy.Deny})
			for action, want := range map[string]string{"create": c.create, "update": c.update, "delete": c.delete} {
				if got := outcome(t, set, change(action)); !strings.Contains(got, want) {
					t.Errorf("%s: got %q, want %q", action, got, want)
				}
			}
		})
	}
}

func TestVerdict(t *testing.T) {
	set := compile(t, perInstance,
		policy.Rule{Name: "other-kind", Kinds: []string{"App"}, When: "true", Effect: policy.Deny},
		policy.Rule{Name: "other-target", Targets: []string{"dev"}, When: "true", Effect: policy.Deny},
		policy.Rule{Name: "secret", When: "true", Effect: policy.AllowSecret},
		policy.Rule{Name: "big", Kinds: []string{"App", "Database"}, Targets: []string{"prod"}, When: "true", Effect: policy.Warn, Message: "Big"},
		policy.Rule{Name: "public", When: "composed.exists(r, r.kind == 'Ingress')", Effect: policy.Review, Message: "Public"},
		policy.Rule{Name: "broken", When: "object.spec.tier == 1", Effect: policy.Warn, Message: "Tier"},
	)
	in := change("update")
	in.Composed, in.ComposedKnown = []manifest.Object{{"kind": "Ingress"}}, true
	want := policy.Verdict{
		Results: []policy.Result{
			{Name: "big", Effect: policy.Warn, Message: "Big"},
			{Name: "public", Effect: policy.Review, Message: "Public"},
			{Name: "broken", Effect: policy.Review, Message: "could not be checked, because the field tier is not set", Failed: true},
		},
		Cost: &policy.Estimate{Monthly: 62.5, Previous: 25, Currency: "EUR"},
	}
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if diff := cmp.Diff(want, set.Evaluate(in)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
	group.Wait()
}

func TestNoRules(t *testing.T) {
	empty, err := policy.Compile(nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, set := range []*policy.Set{nil, empty} {
		if diff := cmp.Diff(policy.Verdict{}, set.Evaluate(change("create"))); diff != "" || set.AllowsSecret(change("create"), "spec.a", "jwt") {
			t.Errorf("a set without rules decided something: %s", diff)
		}
	}
}

func TestCosts(t *testing.T) {
	budget := policy.Rule{Name: "budget", When: "cost.monthly > 100", Effect: policy.Deny}
	for monthly, want := range map[string]string{
		"object.spec.instances * 30":      "match",
		"target.name == 'prod' ? 9u : 1u": "pass",
		"object.spec.tier":                "estimate failed: the field tier is not set",
		"10 / (object.spec.instances-2)":  "estimate failed",
		"dyn('7')":                        "amount of zero or more",
		"object.spec":                     "amount of zero or more",
		"-1":                              "amount of zero or more",
		"0.0 / 0.0":                       "amount of zero or more",
		"1.0 / 0.0":                       "amount of zero or more",
	} {
		t.Run(monthly, func(t *testing.T) {
			set := compile(t, monthly, budget)
			if got := outcome(t, set, change("update")); !strings.Contains(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
			if cost := set.Evaluate(change("update")).Cost; (cost != nil) != (want == "match" || want == "pass") {
				t.Errorf("got the estimate %+v", cost)
			}
		})
	}
	t.Run("a kind without an estimate costs nothing", func(t *testing.T) {
		in := change("create")
		in.Kind = "App"
		if diff := cmp.Diff(policy.Verdict{}, compile(t, "1000", budget).Evaluate(in)); diff != "" {
			t.Error(diff)
		}
	})
}

func TestCostLimit(t *testing.T) {
	in := change("create")
	in.Object["zones"] = make([]any, 200)
	for _, guard := range []string{"", "oldObject.spec.instances > 3 || "} {
		when := guard + "object.zones.all(a, object.zones.all(b, object.zones.all(c, a == c)))"
		set := compile(t, "1", policy.Rule{Name: "r", When: when, Effect: policy.Warn})
		if got := outcome(t, set, in); !strings.Contains(got, "limit allows") {
			t.Errorf("%s: got %q", when, got)
		}
	}
}

func TestVeryLongList(t *testing.T) {
	in := change("create")
	in.Object["zones"] = make([]any, 500_000)
	set := compile(t, "1", policy.Rule{Name: "r", When: "object.zones.exists(zone, zone == 'x')", Effect: policy.Warn})
	if got := outcome(t, set, in); !strings.Contains(got, "limit allows") {
		t.Errorf("got %q", got)
	}
}

func TestAllowsSecret(t *testing.T) {
	set := compile(t, "1",
		policy.Rule{Name: "not-about-secrets", When: "true", Effect: policy.Warn},
		policy.Rule{Name: "failing", When: "!object.spec.missing", Effect: policy.AllowSecret},
		policy.Rule{Name: "elsewhere", Targets: []string{"dev"}, When: "true", Effect: policy.AllowSecret},
		policy.Rule{Name: "site-key", When: "secret.path == 'spec.siteKey' && secret.rule == 'credential' && target.name == 'prod'", Effect: policy.AllowSecret},
	)
	for _, c := range []struct {
		path, rule string
		want       bool
	}{{"spec.siteKey", "credential", true}, {"spec.siteKey", "github-pat", false}, {"spec.other", "credential", false}} {
		if got := set.AllowsSecret(change("create"), c.path, c.rule); got != c.want {
			t.Errorf("%s under %s: got %v", c.path, c.rule, got)
		}
	}
}

func TestCompileErrors(t *testing.T) {
	deny := func(when string) policy.Rule { return policy.Rule{Name: "r", When: when, Effect: policy.Deny} }
	for _, c := range []struct {
		rule                 policy.Rule
		monthly, path, cause string
	}{
		{policy.Rule{When: "true", Effect: policy.Deny}, "1", "policies[1].name", "needs a name"},
		{policy.Rule{Name: "first", When: "true", Effect: policy.Deny}, "1", "policies[1].name", "already named"},
		{policy.Rule{Name: "r", When: "true", Effect: "block"}, "1", "policies[1].effect", "deny, review"},
		{deny(" "), "1", "policies[1].when", "is needed"},
		{deny("object.spec >"), "1", "policies[1].when", "at 1:14"},
		{deny("objekt.spec"), "1", "policies[1].when", "'objekt'"},
		{deny("'a' in user.group"), "1", "policies[1].when", "'group'"},
		{deny("secret.path == 'a'"), "1", "policies[1].when", "'secret'"},
		{deny("user.name"), "1", "policies[1].when", "true or false"},
		{deny("user.name.matches('(')"), "1", "policies[1].when", "matches"},
		{policy.Rule{Name: "r", Kinds: []string{"Bucket"}, When: "cost.monthly > 1", Effect: policy.Deny}, "1", "policies[1].when", "no estimate"},
		{deny("true"), "'ten'", "costs.App.monthly", "a number"},
		{deny("true"), "cost.monthly", "costs.App.monthly", "'cost'"},
	} {
		t.Run(c.cause, func(t *testing.T) {
			rules := []policy.Rule{{Name: "first", When: "true", Effect: policy.Warn}, c.rule}
			_, err := policy.Compile(rules, map[string]policy.Cost{"App": {Monthly: c.monthly}})
			if failed, ok := errors.AsType[*policy.CompileError](err); !ok || failed.Path.String() != c.path || !strings.Contains(failed.Message, c.cause) {
				t.Errorf("got %v, want an error at %s with %q", err, c.path, c.cause)
			}
		})
	}
}

func BenchmarkEvaluate(b *testing.B) {
	set := compile(b, perInstance,
		policy.Rule{Name: "big", When: "object.spec.instances > 3", Effect: policy.Review},
		policy.Rule{Name: "storage", When: "quantity(object.spec.storage).isGreaterThan(quantity('1Ti'))", Effect: policy.Deny},
		policy.Rule{Name: "budget", When: "cost.change > 100 && !('admins' in user.groups)", Effect: policy.Review},
	)
	in := change("update")
	for b.Loop() {
		set.Evaluate(in)
	}
}

func BenchmarkCompile(b *testing.B) {
	for b.Loop() {
		compile(b, perInstance, policy.Rule{Name: "big", When: "object.spec.instances > 3", Effect: policy.Review})
	}
}
