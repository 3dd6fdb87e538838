package server

import (
	"fmt"
	"log/slog"
	"path"
	"strings"

	"github.com/claimdesk/claimdesk/gitops/cluster"
)

// clusters prepares the clusters that the operator named, by root. It calls none of them.
func (s Settings) clusters(log *slog.Logger) (map[string]*cluster.Cluster, error) {
	all := map[string]*cluster.Cluster{}
	for _, entry := range s.Clusters {
		root, credentials, _ := strings.Cut(entry, "=")
		if root == "" || credentials == "" {
			return nil, fmt.Errorf("--cluster %s: it must be ROOT=%s or ROOT=KUBECONFIG[#CONTEXT], as in clusters/prod=%[2]s", entry, cluster.InCluster)
		}
		if root = path.Clean(root); all[root] != nil {
			return nil, fmt.Errorf("--cluster names the root %s twice", root)
		}
		var err error
		if all[root], err = cluster.Open(credentials, s.CAFile, log.With("cluster", root)); err != nil {
			return nil, fmt.Errorf("--cluster %s: %w", root, err)
		}
	}
	return all, nil
}
