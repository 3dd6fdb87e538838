package flux

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	kubejson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/claimdesk/claimdesk/manifest"
)

// kustomizeLock guards the OpenAPI schema that kustomize keeps in a global of its own.
var kustomizeLock sync.Mutex

// newGvk lets kustomize say which of Kubernetes' own kinds have no namespace.
func newGvk(group, version, kind string) resid.Gvk {
	if strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io") {
		return resid.Gvk{Group: group, Version: version, Kind: kind}
	}
	kustomizeLock.Lock()
	defer kustomizeLock.Unlock()
	return resid.NewGvk(group, version, kind)
}

// job is one transformer for kustomize to run on one resource. Its settings never name a file or
// an address, so kustomize has nothing to fetch.
type job struct {
	Settings types.Kustomization
	// Transformer is the configuration of a built-in transformer.
	Transformer string
}

// A build drops resources marked local-config when it ends, but a job is only part of one: it sees the mark under another name.
const localMark, hiddenLocalMark = "local-config", "local-claimdesk-config"

// run returns nil if the job deletes the resource.
func (j job) run(object manifest.Object) (_ manifest.Object, err error) {
	settings := j.Settings
	settings.Resources = []string{"resource.yaml"}
	if j.Transformer != "" {
		settings.Transformers = []string{"transformer.yaml"}
	}
	kustomization, err := json.Marshal(settings)
	if err != nil {
		return nil, err
	}
	resource, err := manifest.Encode(object, nil)
	if err != nil {
		return nil, err
	}
	memory := filesys.MakeFsInMemory()
	write := func(name, text string) error {
		return memory.WriteFile(name, []byte(strings.ReplaceAll(text, localMark, hiddenLocalMark)))
	}
	err = errors.Join(write("/kustomization.yaml", string(kustomization)), write("/resource.yaml", string(resource)), write("/transformer.yaml", j.Transformer))
	if err != nil {
		return nil, err
	}
	kustomizeLock.Lock()
	defer kustomizeLock.Unlock()
	defer recoverInto(&err)
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(memory, "/")
	if err != nil || built.Size() == 0 {
		return nil, err
	}
	data, err := built.GetByIndex(0).MarshalJSON()
	if err != nil {
		return nil, err
	}
	return objectFromJSON([]byte(strings.ReplaceAll(string(data), hiddenLocalMark, localMark)))
}

// recoverInto turns a panic into an error: kustomize and envsubst both panic on some input.
func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the build stopped: %v", cause)
	}
}

func objectFromJSON(data []byte) (manifest.Object, error) {
	var object manifest.Object
	err := kubejson.Unmarshal(data, &object)
	return object, err
}

// convert reads part of a resource into one of kustomize's types.
func convert(value, into any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}
