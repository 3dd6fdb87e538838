package portal_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/claimdesk/claimdesk/gitops/gittest"
	. "github.com/claimdesk/claimdesk/portal/portaltest"
)

// BenchmarkModule times the API's answers for a small module, and for one as large as the largest public ones.
// The client runs in the same process as the server.
func BenchmarkModule(b *testing.B) {
	for _, more := range []int{0, 250} {
		module, spec := NetworkModule, aRange
		for i := range more {
			module += fmt.Sprintf(`variable "rules_%d" {
  type    = list(object({ name = string, port = optional(number, 443) }))
  default = []
  validation {
    condition     = alltrue([for rule in var.rules_%[1]d : can(regex("^[a-z]+$", rule.name)) && rule.port < 65536])
    error_message = "Give each rule a name in lower case, and a port."
  }
}
`, i)
			if i%10 == 0 {
				spec = With(spec, fmt.Sprintf(`"rules_%d": [{"name": "web"}, {"name": "mail", "port": 25}]`, i))
			}
		}
		files, _ := ModuleFiles(b)
		files["modules/network/main.tf"], files["claimdesk.yaml"] = module, strings.Replace(ModulesConfig, "sourceRef: {name: modules}, path: network", "path: modules/network", 1)
		dev := Start(b, gittest.New(b, files), noPolling).As("dev-a")
		for _, call := range []string{"validate", "preview"} {
			b.Run(fmt.Sprintf("%s/%d-variables", call, 6+more), func(b *testing.B) {
				for i := 0; b.Loop(); i++ {
					dev.Post(call, "%s", CreateModule("dev", "Network", fmt.Sprint("new-", i), spec)).Want(http.StatusOK, `"valid":true`)
				}
			})
		}
	}
}
