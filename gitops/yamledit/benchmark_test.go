package yamledit_test

import (
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/claimdesk/claimdesk/gitops/yamledit"
	"github.com/claimdesk/claimdesk/internal/shareddata"
	"github.com/claimdesk/claimdesk/manifest"
)

func benchmarkUpdate(b *testing.B, src []byte, change func(manifest.Object)) {
	b.Helper()
	want := parse(b, string(src))[0].Object()
	change(want)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := yamledit.Update(src, 0, want, nil); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkUpdateCompleteApp(b *testing.B) {
	src, err := os.ReadFile(shareddata.Path(b, "ogenki", "examples", "app-complete.yaml"))
	if err != nil {
		b.Fatal(err)
	}
	benchmarkUpdate(b, src, func(app manifest.Object) { manifest.Mapping(app, "spec", "image")["tag"] = "2.0.0" })
}

func BenchmarkInsertResource(b *testing.B) {
	for _, count := range []int{1000, 10_000, 100_000} {
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			benchmarkUpdate(b, []byte(resources(count)), func(k manifest.Object) {
				k["resources"] = slices.Insert(manifest.List(k, "resources"), count/2, any("new.yaml"))
			})
		})
	}
}
