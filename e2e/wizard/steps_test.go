//go:build e2e

package wizard_test

import (
	"testing"

	"github.com/chromedp/chromedp/kb"
)

func TestTheOutlineMarksWhatIsSetAndWhatIsWrong(t *testing.T) {
	b := visit(t, startDemo(t), "dev-a", "/new/WebService")
	b.hasFocus("name")
	b.misses(".findings p", ".outline .set", ".outline .wrong", byID("spec/replicas"))
	b.Fill("spec/image/tag", "v1", "spec/port", "70000")
	b.Await(".outline .set:not(.wrong)", "Container")
	b.Await(".outline .wrong", "Traffic")
	b.Await(byID("spec/port:findings"), "at most 65535")
	b.misses(byID("name:findings") + " p")
	b.keys("\b")
	b.misses(".outline .wrong")

	b.Click(`.outline a[href="#section-3"]`)
	b.hasFocus("spec/replicas")
	b.sees(`.outline .here[href="#section-3"]`)
}

func TestTheSearchFindsAFieldByNamePathOrDescription(t *testing.T) {
	b := visit(t, startOgenki(t), "dev-a", "/new/App")
	for _, c := range []struct{ words, control string }{
		{"maxReplicas", "spec/autoscaling/maxReplicas"},
		{"resources.limits.memory", "spec/resources/limits/memory"},
		{"container port to expose", "spec/service/port"},
		{"env.valueFrom", "spec/env"},
	} {
		b.find(c.words)
		b.hasFocus(c.control)
		b.holds("find", "")
	}
	b.Fill("find", "zebra")
	b.Await("#matches", "No field")
	b.keys(kb.Escape)
	b.misses("#matches > *")
}

func TestOnlyWhatISetHidesTheRest(t *testing.T) {
	b := visit(t, startDemo(t), "dev-a", inProd+"/edit")
	b.sees(byID("spec/port"))
	b.Click("#only-set")
	b.misses(byID("spec/port"), byID("spec/autoscaling/targetCPU"), "#metadata")
	b.sees(byID("spec/hostname"), byID("spec/autoscaling/max"), byID("spec/env/1/secretKeyRef/key"))
	b.find("port")
	b.hasFocus("spec/port")
}

func TestASwitchUnfoldsItsBlockAndRulesStandBesideTheirField(t *testing.T) {
	b := visit(t, startOgenki(t), "dev-a", "/new/App")
	b.Fill("name", "shop", "spec/image/repository", "example.org/shop")
	b.misses(byID("spec/route/hostname"))
	b.choose("spec/route/enabled", "On")
	b.sees(byID("spec/route/hostname"))
	b.Await(byID("spec/route/hostname:findings"), "route.hostname is required when route is enabled")

	b.find("minReplicas")
	b.hasFocus("spec/autoscaling/minReplicas")
	b.keys("11")
	b.choose("spec/autoscaling/enabled", "On")
	b.Press("#review")
	b.hasFocus("summary")
	b.Await("#summary", "2 things to put right")
	b.Await(byID("spec/autoscaling/minReplicas:findings"), "must be <= maxReplicas")

	b.Click(`.part:has([id="spec/autoscaling"]) > summary`)
	b.misses(byID("spec/autoscaling/minReplicas"))
	b.Click(`#summary a[href="#spec/autoscaling/minReplicas"]`)
	b.hasFocus("spec/autoscaling/minReplicas")
	b.retype("spec/autoscaling/minReplicas", "1")
	b.Await("#summary .done", "maxReplicas")
}
