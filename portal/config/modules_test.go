package config_test

import (
	"strings"
	"testing"

	"github.com/claimdesk/claimdesk/portal/config"
)

func TestSettingsThatDoNotFitAModuleAreRefused(t *testing.T) {
	const start = "version: 1\nmodules:\n  - {name: Network, engine: tofu-controller, path: network}\n"
	if _, err := config.Parse([]byte(start)); err != nil {
		t.Fatal(err)
	}
	for more, says := range map[string]string{
		"  - {name: Network, engine: pulumi, path: a}":                                    "another module is named Network",
		"  - {name: A, engine: tf-controller, path: ./network}":                           "could not be told apart",
		"  - {name: A, engine: pulumi}":                                                   "needs a path",
		"  - {name: A, engine: pulumi, path: ../a}":                                       "path",
		"  - {name: A, engine: pulumi, path: a, mode: manual}":                            "the modes of the Pulumi operator",
		"  - {name: A, engine: pulumi, path: a, provider: aws}":                           "only Terranetes has providers",
		"  - {name: A, engine: pulumi, revision: a}":                                      "only Terranetes has revisions",
		"  - {name: A, engine: terranetes, revision: a, path: a}":                         "leave out sourceRef and path",
		"  - {name: A, engine: terranetes, path: a, serviceAccount: a}":                   "from its provider",
		"  - {name: A, engine: tofu-controller, path: a, spec: {force: true}}":            "Claimdesk decides this field",
		"targets: [{name: a, path: a, modules: {Netwrok: {}}}]":                           "no module is named Netwrok",
		"targets: [{name: a, path: a, modules: {Network: {mode: drift, destroy: true}}}]": "may not destroy",
	} {
		if _, err := config.Parse([]byte(start + more)); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: want %q, got %v", more, says, err)
		}
	}
}
