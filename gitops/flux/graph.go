package flux

import (
	"errors"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/manifest"
)

// Graph has its signatures only, so far.
type Graph struct{}

func Index(*files.Dir, Options, *Graph) *Graph                          { return &Graph{} }
func (g *Graph) Problems() []Problem                                    { return nil }
func (g *Graph) Roots() []string                                        { return nil }
func (g *Graph) Applications(string) []Application                      { return nil }
func (g *Graph) Identities(string, manifest.Object) []manifest.Identity { return nil }
func (g *Graph) Effective(string, manifest.Object) ([]Effective, error) {
	return nil, errors.ErrUnsupported
}
func (g *Graph) Typed(_ string, stored manifest.Object) manifest.Object { return stored }
func (g *Graph) Reach(string) (reached bool, fix string)                { return false, "" }
func (g *Graph) Namespace(string) string                                { return "" }
func (g *Graph) Delete(string, int) (Outcome, error)                    { return Outcome{}, errors.ErrUnsupported }
func (g *Graph) Create(string, manifest.Object, manifest.KeyOrder) (Outcome, error) {
	return Outcome{}, errors.ErrUnsupported
}
func (g *Graph) Update(string, int, manifest.Object, manifest.KeyOrder) (Outcome, error) {
	return Outcome{}, errors.ErrUnsupported
}
