package portaltest

import (
	"fmt"
	"testing"

	"github.com/claimdesk/claimdesk/gitops/gittest"
)

// NetworkModule needs no provider, so the real tofu can run it.
const NetworkModule = `variable "cidr" {
  description = "The address range."
  type        = string
  validation {
    condition     = can(cidrhost(var.cidr, 0))
    error_message = "Give a range such as 10.0.0.0/16."
  }
}
variable "zones" {
  type     = number
  default  = 2
  nullable = false
}
variable "logs" {
  type    = object({ bucket = string, days = optional(number, 30) })
  default = null
}
variable "licence" {
  type      = string
  sensitive = true
  default   = null
}
variable "name" { type = string }
variable "region" { type = string }

resource "terraform_data" "network" {
  input = { name = var.name, cidr = var.cidr, zones = var.zones }
}
`

// ModulesConfig is the claimdesk.yaml of ModuleFiles: one module for each kind of controller object.
const ModulesConfig = `version: 1
schemas: [{path: apis}]
admins: [platform]
modules:
  - {name: Network, engine: tofu-controller, sourceRef: {name: modules}, path: network, serviceAccount: runner, inputs: {name: "{target}-{name}", region: eu-west-1}}
  - {name: Site, engine: pulumi, sourceRef: {name: stacks}, path: site, serviceAccount: pulumi, inputs: {"aws:region": eu-west-1}}
  - {name: Cache, engine: terranetes, sourceRef: {name: modules}, path: cache, provider: aws}
  - {name: Queue, engine: terranetes, revision: queue-v1}
targets:
  - name: dev
    path: apps/dev
    namespace: dev
    owners: [team-a]
    review: none
    modules: {Network: {mode: auto, destroy: true}, Site: {destroy: true}, Cache: {mode: auto, destroy: false}, Queue: {}}
  - name: prod
    path: apps/prod
    namespace: prod
    owners: [team-a]
    reviewers: [leads]
    modules: {Network: {inputs: {region: eu-west-3}}, Site: {mode: preview}, Cache: {}, Queue: {}}
  - {name: other, path: apps/other, namespace: other, owners: [team-b], review: none, modules: {Network: {mode: drift}}}
`

const siteProject = `name: site
runtime: yaml
config:
  domain: {type: string, description: Where it is served.}
  replicas: {type: integer, default: 2}
  aliases: {type: array, items: {type: string}, default: []}
  licence: {type: string, secret: true, default: ""}
`

const cacheModule = `variable "nodes" { type = number }
variable "licence" {
  type      = string
  sensitive = true
  default   = null
}
`

const queueRevision = `apiVersion: terraform.appvia.io/v1alpha1
kind: Revision
metadata: {name: queue-v1}
spec:
  plan: {name: queue, revision: v1.0.0, description: A message queue.}
  configuration:
    module: https://git.example.org/queue.git?ref=v1.0.0
    providerRef: {name: aws}
  inputs:
    - {key: topic, description: What it carries., required: true, type: string}
    - {key: days, description: How long a message is kept., type: number, default: {value: 4}}
`

// ModuleFiles returns Files with the modules of ModulesConfig, and the repository whose tag v1 they are read from.
func ModuleFiles(tb testing.TB) (map[string]string, *gittest.Repository) {
	tb.Helper()
	source := gittest.New(tb, map[string]string{"network/main.tf": NetworkModule, "site/Pulumi.yaml": siteProject, "cache/main.tf": cacheModule})
	source.Git("tag", "v1", gittest.Branch)
	all, url := Files(), source.ServePlain("")
	all["claimdesk.yaml"], all["clusters/main/queue.yaml"] = ModulesConfig, queueRevision
	for _, metadata := range []string{"name: modules, namespace: flux-system", "name: stacks, namespace: dev", "name: stacks, namespace: prod"} {
		all["clusters/main/sources.yaml"] += fmt.Sprintf(
			"---\n{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {%s}, spec: {interval: 1m, url: %q, ref: {tag: v1}}}\n", metadata, url)
	}
	return all, source
}

// CreateModule returns a change that creates a module's resource with a JSON spec.
func CreateModule(target, kind, name, spec string) string {
	return fmt.Sprintf(`{"action": "create", "target": %q, "apiVersion": "modules.claimdesk.io/v1", "kind": %q, "name": %q, "spec": %s}`, target, kind, name, spec)
}

// PatchModule returns a change that patches the inputs of a module's resource.
func PatchModule(target, kind, name, patch string) string {
	return fmt.Sprintf(`{"action": "update", "target": %q, "kind": %q, "name": %q, "patch": %s}`, target, kind, name, patch)
}
