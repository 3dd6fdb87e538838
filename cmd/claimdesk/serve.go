package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"sigs.k8s.io/yaml"

	"github.com/claimdesk/claimdesk/portal/server"
	"github.com/claimdesk/claimdesk/portal/store"
)

const serveHelp = `Run the portal against a real issuer, repository and forge.

Every flag can also be a variable: --repo-url is CLAIMDESK_REPO_URL.
Secrets come only from variables, or from the file that NAME_FILE names:
  CLAIMDESK_OIDC_CLIENT_SECRET, CLAIMDESK_GIT_TOKEN, CLAIMDESK_SSH_KEY, CLAIMDESK_SIGNING_KEY,
  CLAIMDESK_FORGE_TOKEN, CLAIMDESK_GITHUB_APP_KEY, CLAIMDESK_FORGE_WEBHOOK_SECRET,
  CLAIMDESK_DATABASE_URL, CLAIMDESK_WEBHOOK_URL, CLAIMDESK_WEBHOOK_SECRET,
  CLAIMDESK_BACKSTAGE_FEED_TOKEN, CLAIMDESK_BACKSTAGE_CATALOG_TOKEN`

func serveCommand() *cobra.Command {
	command := &cobra.Command{Use: "serve", Short: "Run the portal against a real issuer, repository and forge", Long: serveHelp, Args: cobra.NoArgs}
	settings := settingsFrom(command.Flags())
	command.RunE = func(command *cobra.Command, _ []string) error {
		s, err := settings()
		if err != nil {
			return err
		}
		return server.Serve(command.Context(), s, slog.New(slog.NewJSONHandler(command.ErrOrStderr(), nil)))
	}
	return command
}

// settingsFrom declares the server's flags, and returns a function that reads them and the environment.
func settingsFrom(flags *pflag.FlagSet) func() (server.Settings, error) {
	var s server.Settings
	flags.StringVar(&s.Listen, "listen", "127.0.0.1:7777", "the address to listen on")
	flags.StringVar(&s.BaseURL, "base-url", "", "where people reach the portal")
	flags.StringVar(&s.DataDir, "data-dir", server.DefaultDataDir, "where to keep the Git mirror and the SQLite database")
	flags.StringVar(&s.CAFile, "ca-file", "", "PEM certificates to trust, beside the system's")
	flags.DurationVar(&s.Poll, "poll", 30*time.Second, "how often to read the branch and open pull requests")
	flags.IntVar(&s.RateLimit, "rate-limit", 50, "calls a second for each user, with bursts of 20 times that; 0 is no limit")
	flags.StringVar(&s.RepoURL, "repo-url", "", "the Flux repository, by HTTPS or SSH")
	flags.StringVar(&s.Branch, "branch", "main", "the branch that Flux applies")
	flags.StringVar(&s.GitUser, "git-user", "git", "the user name that goes with CLAIMDESK_GIT_TOKEN")
	flags.StringVar(&s.KnownHostsFile, "ssh-known-hosts", "", "the accepted SSH host keys (default: OpenSSH's own files)")
	flags.StringVar(&s.CommitterName, "committer-name", "Claimdesk", "the committer of Claimdesk's commits")
	flags.StringVar(&s.CommitterEmail, "committer-email", "claimdesk@claimdesk.invalid", "the committer's address")
	flags.StringVar(&s.Forge, "forge", "", "github, gitlab or gitea; without one, Claimdesk merges by itself")
	flags.StringVar(&s.ForgeURL, "forge-url", "", "the forge's site (default: github.com or gitlab.com)")
	flags.StringVar(&s.ForgeRepo, "forge-repo", "", "the repository on the forge, as owner/name")
	flags.Int64Var(&s.GitHubAppID, "github-app-id", 0, "the GitHub App, in place of a token")
	flags.Int64Var(&s.GitHubInstallationID, "github-installation-id", 0, "the App's installation")
	flags.StringVar(&s.Issuer.URL, "oidc-issuer", "", "where people sign in")
	flags.StringVar(&s.Issuer.Audience, "oidc-client-id", "", "the portal's client id at the issuer")
	flags.StringVar(&s.Issuer.GroupsClaim, "oidc-groups-claim", "groups", "the claim that lists a person's groups; dots go into nested claims")
	flags.StringSliceVar(&s.Scopes, "oidc-scopes", []string{"openid", "profile", "email", "groups"}, "the scopes to ask for")
	flags.StringVar(&s.APIAudience, "api-audience", "", "the audience of that issuer's bearer tokens (default: the client id)")
	functionFlags(flags, &s.Functions)
	readBackstage := backstageFlag(flags, &s.Backstage)
	flags.StringSliceVar(&s.Clusters, "cluster", nil, "a cluster to read status from, as ROOT=in-cluster or ROOT=KUBECONFIG[#CONTEXT]; repeatable")
	issuers := flags.String("trusted-issuers", "", "a YAML file of further issuers whose tokens the API takes")
	return func() (server.Settings, error) {
		err := flagsFromEnvironment(flags)
		if err == nil {
			err = errors.Join(readBackstage(), readSecrets(&s), readDatabaseURL(&s.Database))
		}
		if err != nil || *issuers == "" {
			return s, err
		}
		text, err := os.ReadFile(*issuers)
		if err == nil {
			err = yaml.UnmarshalStrict(text, &s.TrustedIssuers)
		}
		if err != nil {
			return s, fmt.Errorf("--trusted-issuers: %w", err)
		}
		return s, nil
	}
}

func flagsFromEnvironment(flags *pflag.FlagSet) error {
	var err error
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "CLAIMDESK_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(name); value != "" && !flag.Changed && flag.Value.Set(value) != nil {
			err = fmt.Errorf("%s is not a valid %s", name, flag.Value.Type())
		}
	})
	return err
}

func readSecrets(s *server.Settings) error {
	return readVariables(map[string]*string{
		"OIDC_CLIENT_SECRET": &s.ClientSecret, "GIT_TOKEN": &s.GitToken, "SSH_KEY": &s.SSHKey, "SIGNING_KEY": &s.SigningKey,
		"FORGE_TOKEN": &s.ForgeToken, "GITHUB_APP_KEY": &s.GitHubAppKey, "FORGE_WEBHOOK_SECRET": &s.ForgeWebhookSecret,
		"WEBHOOK_URL": &s.WebhookURL, "WEBHOOK_SECRET": &s.WebhookSecret,
	})
}

// readDatabaseURL refuses what would be taken for an SQLite file's name, and so be printed with its password.
func readDatabaseURL(into *string) error {
	if err := readVariables(map[string]*string{"DATABASE_URL": into}); err != nil {
		return err
	}
	if *into != "" && !store.IsPostgres(*into) {
		return errors.New("CLAIMDESK_DATABASE_URL must start with postgres://; leave it unset for SQLite in --data-dir")
	}
	return nil
}

// readVariables reads each secret from CLAIMDESK_NAME, or from the file that CLAIMDESK_NAME_FILE names.
func readVariables(secrets map[string]*string) error {
	for name, into := range secrets {
		name = "CLAIMDESK_" + name
		value := os.Getenv(name)
		if file := os.Getenv(name + "_FILE"); file != "" {
			data, err := os.ReadFile(file) //nolint:gosec // The operator names the file.
			if err != nil {
				return fmt.Errorf("%s_FILE: %w", name, err)
			}
			value = string(data)
		}
		*into = strings.TrimSpace(value)
	}
	return nil
}
