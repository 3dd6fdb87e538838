// Package plan works out what a change would do to one commit of the Flux repository.
// It reads no database and writes nothing, and a Snapshot never changes, so nothing here takes a lock.
package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/claimdesk/claimdesk/gitops"
	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/gitops/flux"
	"github.com/claimdesk/claimdesk/portal/config"
	"github.com/claimdesk/claimdesk/portal/secrets"
	"github.com/claimdesk/claimdesk/schemas"
	"github.com/claimdesk/claimdesk/schemas/compose"
	"github.com/claimdesk/claimdesk/schemas/form"
)

// Snapshot is one commit, with its config, kinds, Flux graph and inventory.
type Snapshot struct {
	Commit gitops.Commit
	// Config is the last good one. ConfigError says what is wrong with the commit's own, if anything.
	Config      *config.Config
	ConfigError error
	// ConfigText is the source of Config, or nil if there never was a good one.
	ConfigText []byte
	Catalog    *schemas.Catalog
	Graph      *flux.Graph

	scanner     *secrets.Scanner
	tools       Tools
	kinds       *kindIndex
	pins        []pin
	definitions definitions
	modules     *moduleSet
	// named maps a namedKey to the kinds that its Compositions name.
	named     sync.Map
	clusters  func() map[string]*compose.Cluster
	hints     func() loadedHints
	inventory func() []Resource
	problems  func() []Problem
}

// Empty returns the snapshot before any commit. LastGood is a config to fall back on; it may be nil.
func Empty(lastGood []byte, tools Tools) (*Snapshot, error) {
	scanner, err := secrets.NewScanner()
	if err != nil {
		return nil, err
	}
	s := &Snapshot{Config: &config.Config{}, scanner: scanner, tools: tools}
	if parsed, err := config.Parse(lastGood); err == nil {
		s.Config, s.ConfigText = parsed, lastGood
	}
	return s, nil
}

// At returns the snapshot of another commit. It costs only what differs from s.
func (s *Snapshot) At(ctx context.Context, commit gitops.Commit) *Snapshot {
	next := &Snapshot{Commit: commit, Config: s.Config, ConfigError: s.ConfigError, ConfigText: s.ConfigText, scanner: s.scanner, tools: s.tools}
	if file := commit.Tree.File(config.FileName); file == nil || file != s.Commit.Tree.File(config.FileName) {
		next.loadConfig(file)
	}
	next.pins, next.definitions, next.Graph = s.pins, s.definitions, s.Graph
	next.index(ctx)
	// The graph needs the kinds, and the pins need the graph. So the earlier pins are tried first.
	next.kinds = s.kinds.at(commit.Tree)
	if next.pins = next.resolvePins(s.pins); !slices.EqualFunc(next.pins, s.pins, pin.equal) {
		next.index(ctx)
	}
	next.offerModules(s.modules)
	next.clusters = sync.OnceValue(next.makeClusters)
	next.hints = sync.OnceValue(next.loadHints)
	next.inventory = sync.OnceValue(next.takeInventory)
	next.problems = sync.OnceValue(next.findProblems)
	return next
}

func (s *Snapshot) index(ctx context.Context) {
	s.definitions = s.definitions.at(ctx, s.Commit.Tree, s.Config, s.pins)
	s.Catalog = s.definitions.catalog
	s.Graph = flux.Index(s.Commit.Tree, s.fluxOptions(), s.Graph)
}

func (s *Snapshot) fluxOptions() flux.Options {
	options := flux.Options{Roots: s.Config.Roots, Source: s.Config.Source, Variables: s.Config.Variables}
	for _, target := range s.Config.Targets {
		options.Keep = append(options.Keep, target.Path)
	}
	for _, kind := range s.Catalog.Kinds() {
		if !kind.Namespaced {
			options.ClusterScoped = append(options.ClusterScoped, kind.Kind+"."+kind.Group)
		}
	}
	return options
}

func (s *Snapshot) loadConfig(file *files.File) {
	data, err := read(file, config.FileName)
	var parsed *config.Config
	if err == nil {
		parsed, err = config.Parse(data)
	}
	if s.ConfigError = err; err == nil {
		s.Config, s.ConfigText = parsed, data
	}
}

func read(file *files.File, name string) ([]byte, error) {
	if file == nil {
		return nil, errors.New(name + ": the repository has no such file")
	}
	data, err := file.Bytes()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return data, nil
}

type loadedHints struct {
	byKind   map[string]form.Hints
	problems []Problem
}

func (s *Snapshot) loadHints() loadedHints {
	loaded := loadedHints{byKind: map[string]form.Hints{}}
	for kind, name := range s.Config.Hints {
		data, err := read(s.Commit.Tree.File(name), name)
		var hints form.Hints
		if err == nil {
			hints, err = config.ParseHints(name, data)
		}
		if err != nil {
			loaded.problems = append(loaded.problems, Problem{Path: name, Message: err.Error()})
			continue
		}
		loaded.byKind[kind] = hints
	}
	return loaded
}

// Hints returns how to present a kind's form. Broken hints count as none.
func (s *Snapshot) Hints(kind string) form.Hints { return s.hints().byKind[kind] }

// ScanText reports the secrets in free text, such as a comment.
func (s *Snapshot) ScanText(text string) []secrets.Finding { return s.scanner.ScanText(text) }
