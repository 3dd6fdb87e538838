package backstage

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

const appConfig = `# Merge this into Backstage's app-config.yaml. Add to any list that is there already.
discovery:
  endpoints:
    - target: %[1]q
      plugins: [claimdesk]
backend:
  actions:
    pluginSources: [claimdesk]
  auth:
    externalAccess:
      # Lets Claimdesk read a user's name and e-mail address.
      - type: static
        options:
          token: ${CLAIMDESK_BACKSTAGE_CATALOG_TOKEN}
          subject: claimdesk
        accessRestrictions:
          - plugin: catalog
            permission: catalog.entity.read
integrations:
  # Backstage sends a credential only to a Git host, so Claimdesk answers as a Gitea would.
  gitea:
    - host: %[2]q
      baseUrl: %[1]q
      password: ${CLAIMDESK_BACKSTAGE_FEED_TOKEN}
catalog:
  locations:
    - type: url
      target: %[3]q
      rules: [{allow: [Template, API]}]
    - type: url
      target: %[4]q
      rules: [{allow: [Resource]}]
`

// AppConfig returns the YAML that connects a Backstage to the portal at baseURL.
func AppConfig(baseURL string) (string, error) {
	base, err := url.Parse(strings.TrimSuffix(baseURL, "/"))
	if err != nil || base.Host == "" || base.Path != "" || base.Scheme != "https" && base.Scheme != "http" {
		return "", errors.New("--base-url must be the portal's address, such as https://claimdesk.example.org")
	}
	// Backstage compares hosts as a browser spells them.
	host := strings.TrimSuffix(strings.ToLower(base.Host), map[string]string{"https": ":443", "http": ":80"}[base.Scheme])
	plugin := base.Scheme + "://" + host + Prefix
	folder := plugin + "/" + giteaRepository + "/src/branch/main/"
	return fmt.Sprintf(appConfig, plugin, host, folder+kindsFeed, folder+resourcesFeed), nil
}

// Export writes a running portal's feeds into a folder. It writes nothing unless it has read them all.
func Export(ctx context.Context, client *http.Client, baseURL, token, dir string) error {
	texts := map[string][]byte{}
	for _, name := range FeedNames() {
		text, err := download(ctx, client, strings.TrimSuffix(baseURL, "/")+Prefix+"/"+name, token)
		if err != nil {
			return fmt.Errorf("read %s: %w", name, err)
		}
		texts[name] = text
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	for name, text := range texts {
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o644); err != nil { //nolint:gosec // The files are for a repository.
			return err
		}
	}
	return nil
}

func download(ctx context.Context, client *http.Client, address, token string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || response.Header.Get("Content-Type") != yamlType {
		var failure struct{ Error struct{ Message string } }
		_ = json.NewDecoder(response.Body).Decode(&failure) // something in between may have answered
		return nil, fmt.Errorf("the answer is not a feed: %s", strings.TrimSpace(response.Status+" "+failure.Error.Message))
	}
	return io.ReadAll(response.Body)
}
