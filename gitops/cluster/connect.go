package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// InCluster names the credentials of the pod's own service account.
const InCluster = "in-cluster"

const discoveryTimeout = 15 * time.Second

// reader is all that is held of a cluster.
type reader interface {
	client.Reader
	Watch(ctx context.Context, list client.ObjectList, options ...client.ListOption) (watch.Interface, error)
}

// loadConfig reads only what it is told to: no default kubeconfig, and no variable that names one.
func loadConfig(credentials string) (*rest.Config, error) {
	if credentials == InCluster {
		return rest.InClusterConfig()
	}
	file, contextName, _ := strings.Cut(credentials, "#")
	kubeconfig, err := clientcmd.LoadFromFile(file)
	if err == nil {
		err = clientcmd.ResolveLocalPaths(kubeconfig)
	}
	if err != nil {
		return nil, fmt.Errorf("read the kubeconfig: %w", err)
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*kubeconfig, contextName, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("the kubeconfig has no current context; name one as FILE#CONTEXT")
	}
	return config, err
}

func connect(config *rest.Config) (reader, meta.RESTMapper, error) {
	config.UserAgent, config.QPS, config.Burst = "claimdesk", 50, 200
	config.WarningHandlerWithContext = rest.NoWarnings{}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return readOnly{next} })
	calls, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, nil, err
	}
	// Discovery takes no context, so it needs the timeout that a watch must not have.
	mapper, err := apiutil.NewDynamicRESTMapper(config, &http.Client{Transport: calls.Transport, Timeout: discoveryTimeout})
	if err != nil {
		return nil, nil, err
	}
	connected, err := client.NewWithWatch(config, client.Options{HTTPClient: calls, Mapper: mapper, Scheme: runtime.NewScheme()})
	return connected, mapper, err
}

var secretsPath = regexp.MustCompile(`/api/v1/(watch/)?(namespaces/[^/]+/)?secrets(/|$)`)

// readOnly keeps the package's promises whatever rights the credentials have.
type readOnly struct{ next http.RoundTripper }

func (r readOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet || secretsPath.MatchString(request.URL.Path) {
		return nil, errors.New("only reading is allowed, and never of Secrets")
	}
	return r.next.RoundTrip(request)
}
