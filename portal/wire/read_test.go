package wire_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/refusal"
	"github.com/claimdesk/claimdesk/portal/wire"
)

func FuzzRead(f *testing.F) {
	for _, seed := range []string{`{"name": "a", "spec": {"b": [1]}}`, "\ufeff{}\n", `{} {}`, `{}, "name": "a"}`, `{"spec": {}}}, "name": "a"}`, `{"labels": []}`, ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body string) {
		_, err := wire.Read[plan.Change](strings.NewReader(body))
		if err == nil && !json.Valid([]byte(strings.TrimPrefix(body, "\ufeff"))) {
			t.Errorf("%q was accepted", body)
		}
		if _, refused := errors.AsType[*refusal.Error](err); err != nil && !refused {
			t.Errorf("%q is taken for the server's fault: %v", body, err)
		}
	})
}
