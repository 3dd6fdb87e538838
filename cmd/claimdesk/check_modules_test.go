package main

import (
	"strings"
	"testing"

	"github.com/claimdesk/claimdesk/gitops/gittest"
	"github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/schemas/compose/composetest"
)

const networkByHand = `apiVersion: infra.contrib.fluxcd.io/v1alpha2
kind: Terraform
metadata: {name: core, namespace: dev}
spec:
  interval: 1h
  path: modules/network
  sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}
  approvePlan: auto
  vars: [{name: name, value: core}, {name: region, value: eu-west-1}, {name: cidr, value: 10.1.0.0/16}]
`

// moduleFolder moves to a repository with one module and a resource of it, and returns its claimdesk.yaml.
func moduleFolder(t *testing.T) string {
	contents := portaltest.Files()
	contents["claimdesk.yaml"] = strings.Replace(portaltest.Config, "review: none", "review: none, modules: {Network: {}}", 1) +
		"modules: [{name: Network, engine: tf-controller, path: modules/network, mode: auto, inputs: {region: eu-west-1}}]\n"
	contents["modules/network/main.tf"], contents["apps/dev/one.yaml"] = portaltest.NetworkModule, networkByHand
	t.Chdir(folderOf(t, contents))
	t.Setenv("CLAIMDESK_CACHE_DIR", t.TempDir())
	return contents["claimdesk.yaml"]
}

func TestCheckAndValidateJudgeAModulesResources(t *testing.T) {
	config := moduleFolder(t)
	wantRun(t, "check", 0)
	wantRun(t, "validate apps/dev/one.yaml", 0)
	writeFile(t, "apps/dev/one.yaml", strings.Replace(networkByHand, "eu-west-1", "us-east-1", 1))
	wantRun(t, "check", 0, "differs from what the platform fixes")
	writeFile(t, "apps/dev/one.yaml", strings.Replace(networkByHand, "/16", "", 1))
	wantRun(t, "check", 1, "Give a range such as")
	wantRun(t, "validate apps/dev/one.yaml", 1, "Give a range such as")
	writeFile(t, "apps/dev/one.yaml", networkByHand)
	writeFile(t, "claimdesk.yaml", strings.Replace(config, "mode: auto", "mode: manual", 1))
	wantRun(t, "check", 1, "manual approval would loop")
}

func TestCheckFailsAnEditByHandThatKeepsAnApproval(t *testing.T) {
	moduleFolder(t)
	approved := strings.Replace(networkByHand, "approvePlan: auto", "approvePlan: plan-v1-0123456789", 1)
	writeFile(t, "apps/dev/one.yaml", approved)
	for _, command := range []string{"init", "add .", "-c user.name=Test -c user.email=test@example.org commit -m Approve"} {
		if output, err := gittest.Run(".", "", strings.Fields(command)...); err != nil {
			t.Fatal(output, err)
		}
	}
	wantRun(t, "check --base HEAD", 0)
	writeFile(t, "apps/dev/one.yaml", strings.Replace(approved, "10.1.", "10.2.", 1))
	wantRun(t, "check --base HEAD", 1, "keeps approvePlan")
}

func TestCheckReportsTheBoundary(t *testing.T) {
	config := moduleFolder(t)
	if output := wantRun(t, "check", 0); strings.Contains(output, "boundary-") {
		t.Errorf("nothing crosses the boundary yet:\n%s", output)
	}
	writeFile(t, "modules/network/more.tf", "resource \"aws_vpc\" \"this\" {}\nresource \"kubectl_manifest\" \"agent\" {}\n")
	writeFile(t, "apis/plain.yaml", composetest.Composition("plain", "Widget", composetest.Resource("network", "ec2.aws.m.upbound.io/v1beta1 VPC", "")))
	wantRun(t, "check", 0, "boundary-foundations", "VPC.ec2.aws.m.upbound.io", "boundary-workloads", "provider kubectl", "boundary-overlap", "aws_vpc through OpenTofu")
	for _, name := range []string{"foundations", "workloads", "overlap"} {
		writeFile(t, "claimdesk.yaml", config+"boundary: {"+name+": {effect: deny}}\n")
		wantRun(t, "check", 1, "boundary-"+name)
		writeFile(t, "claimdesk.yaml", config+"boundary: {"+name+": {effect: none}}\n")
		if output := wantRun(t, "check", 0); strings.Contains(output, "boundary-"+name) {
			t.Errorf("%s is off, and yet:\n%s", name, output)
		}
	}
}
