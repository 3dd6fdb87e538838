package flux

import (
	"crypto/sha256"
	"encoding/json"
	"path"
	"runtime"
	"sync"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/manifest"
)

// memo carries results from one index to the next, and drops those that were not asked for again.
type memo[K comparable, V any] struct{ before, now map[K]V }

func nextMemo[K comparable, V any](previous *memo[K, V]) *memo[K, V] {
	next := &memo[K, V]{}
	if previous != nil {
		next.before = previous.now
	}
	next.now = make(map[K]V, len(next.before))
	return next
}

func (m *memo[K, V]) get(key K, compute func() V) V {
	value, found := m.before[key]
	if !found {
		if value, found = m.now[key]; !found {
			value = compute()
		}
	}
	m.now[key] = value
	return value
}

// workspace is what one call of Index remembers. Once closed it is only read, by the next call.
// Every other call passes a nil workspace, and so remembers nothing.
type workspace struct {
	ignoreFiles []ignoreFile
	// verdicts holds, for each set of ignore rules, which paths it leaves out.
	verdicts, verdictsBefore map[string]*memo[string, bool]
	results                  *memo[[sha256.Size]byte, result]
}

type result struct {
	object     manifest.Object
	unresolved []manifest.Path
	err        error
}

func newWorkspace(tree *files.Dir, previous *workspace) *workspace {
	return &workspace{
		ignoreFiles:    findIgnoreFiles(tree, nil),
		verdicts:       map[string]*memo[string, bool]{},
		verdictsBefore: previous.verdicts,
		results:        nextMemo(previous.results),
	}
}

func (w *workspace) close() {
	w.verdictsBefore, w.results.before = nil, nil
	for _, verdicts := range w.verdicts {
		verdicts.before = nil
	}
}

// remember runs a slow step unless it has already run on the same inputs.
func (w *workspace) remember(compute func() result, inputs ...any) result {
	if w == nil {
		return compute()
	}
	key, err := json.Marshal(inputs)
	if err != nil {
		return result{err: err}
	}
	return w.results.get(sha256.Sum256(key), compute)
}

// parseAhead parses on every core what a first index would otherwise parse on one.
func parseAhead(tree *files.Dir) {
	var jobs []func()
	for name, file := range tree.Under(".") {
		switch {
		case isKustomizationFile(name):
			jobs = append(jobs, func() { kustomizationOf(file) })
		case isScanned(path.Base(name)):
			jobs = append(jobs, func() { contentOf(file) })
		}
	}
	var group sync.WaitGroup
	workers := runtime.GOMAXPROCS(0)
	for worker := range workers {
		group.Go(func() {
			for i := worker; i < len(jobs); i += workers {
				jobs[i]()
			}
		})
	}
	group.Wait()
}
