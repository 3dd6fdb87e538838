package backstage

import (
	"bytes"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gin-gonic/gin"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/refusal"
	"github.com/claimdesk/claimdesk/portal/wire"
	"github.com/claimdesk/claimdesk/schemas"
)

const (
	kindsFeed     = "catalog.yaml"
	resourcesFeed = "resources.yaml"
	yamlType      = "application/yaml"
	// giteaRepository is the repository that the feeds pose as. Backstage sends no credential to
	// a plain URL, but does to one that it takes for a Gitea server's.
	giteaRepository = "claimdesk/feeds"
	// keptViews bounds how many readers' feeds are kept for a commit.
	keptViews = 8
)

// FeedNames lists the feeds, which are served under Prefix.
func FeedNames() []string { return []string{kindsFeed, resourcesFeed} }

// feeds holds what has been written for one snapshot.
type feeds struct {
	snapshot *plan.Snapshot
	// sound is the latest snapshot that had no fault.
	sound *plan.Snapshot
	fault error
	views *lru.Cache[string, func() (feed, error)]
}

type feed struct {
	text []byte
	etag string
}

func (d *Door) serveFeed(name string, write func(*gin.Context, feed)) func(*gin.Context) error {
	return func(c *gin.Context) error {
		reader, err := d.reader(c.Request)
		if err != nil {
			return err
		}
		written, err := d.feed(name, reader)
		if err != nil {
			return err
		}
		c.Header("Cache-Control", "private, no-cache")
		c.Header("ETag", written.etag)
		write(c, written)
		return nil
	}
}

func asYAML(c *gin.Context, written feed) {
	c.Header("Content-Type", yamlType)
	http.ServeContent(c.Writer, c.Request, "", time.Time{}, bytes.NewReader(written.text))
}

func asGiteaFile(c *gin.Context, written feed) {
	c.Header("Content-Type", "application/json")
	body := base64.StdEncoding.AppendEncode([]byte(`{"encoding":"base64","content":"`), written.text)
	http.ServeContent(c.Writer, c.Request, "", time.Time{}, bytes.NewReader(append(body, `"}`...)))
}

// reader finds whose view a feed gets: the catalog's, or that of the API token's user.
func (d *Door) reader(r *http.Request) (auth.User, error) {
	header := r.Header.Get("Authorization")
	token, fromGitea := strings.CutPrefix(header, "token ")
	var err error
	if !fromGitea {
		token, err = wire.Token(r)
	}
	given, wanted := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(d.Settings.FeedToken))
	switch {
	case header == "" && d.Settings.PublicFeeds, d.Settings.FeedToken != "" && subtle.ConstantTimeCompare(given[:], wanted[:]) == 1:
		return auth.User{Groups: d.Settings.FeedGroups}, nil
	case err != nil:
		return auth.User{}, err
	}
	return wire.Caller(r.Context(), d.Bearer, d.Log, token)
}

func (d *Door) feed(name string, reader auth.User) (feed, error) {
	current, err := d.currentFeeds()
	if err != nil {
		return feed{}, err
	}
	s := current.snapshot
	// Readers with the same rights share a feed.
	key := fmt.Appendln(nil, name, s.IsAdmin(reader))
	for _, target := range s.Targets(reader) {
		key = fmt.Appendln(key, target.Name, s.MayRequest(reader, target.Name))
	}
	write, found := current.views.Get(string(key))
	if !found {
		write = sync.OnceValues(func() (feed, error) { return d.writeFeed(s, name, reader) })
		if earlier, raced, _ := current.views.PeekOrAdd(string(key), write); raced {
			write = earlier
		}
	}
	return write()
}

func (d *Door) currentFeeds() (*feeds, error) {
	for {
		// Loaded before the snapshot, so that a swap never goes back to an older one.
		previous := d.feeds.Load()
		s, err := d.Portal.Snapshot()
		if err != nil {
			return nil, err
		}
		if previous != nil && previous.snapshot == s {
			return previous, previous.fault
		}
		next := &feeds{snapshot: s, sound: s}
		if previous != nil {
			next.sound = previous.sound
		}
		if next.fault = faultOf(s, next.sound); next.fault == nil {
			next.sound = s
		}
		if next.views, err = lru.New[string, func() (feed, error)](keptViews); err != nil {
			return nil, err
		}
		d.feeds.CompareAndSwap(previous, next)
	}
}

// faultOf tells a snapshot that lacks kinds by accident from one whose kinds were removed on purpose.
func faultOf(s, sound *plan.Snapshot) error {
	known := sound.SchemaProblems()
	hasNewProblem := slices.ContainsFunc(s.SchemaProblems(), func(problem plan.Problem) bool { return !slices.Contains(known, problem) })
	hasLostKind := slices.ContainsFunc(sound.Catalog.Kinds(), func(kind *schemas.Kind) bool {
		_, err := s.Catalog.Find(kind.APIVersion, kind.Kind)
		return err != nil
	})
	if len(s.Catalog.Kinds()) == 0 || len(s.Lacking()) > 0 || hasNewProblem && hasLostKind {
		return refusal.New(refusal.Unavailable, "The feed is held back, as no kind is defined or some schemas cannot be read. Claimdesk's admins see the cause under Problems.")
	}
	return nil
}

func (d *Door) writeFeed(s *plan.Snapshot, name string, reader auth.User) (feed, error) {
	if !s.IsAdmin(reader) && len(s.Targets(reader)) == 0 {
		return feed{}, refusal.New(refusal.Forbidden, "This reader's groups may see no target.")
	}
	var text []byte
	if name == resourcesFeed {
		var err error
		if text, err = d.resourceEntities(s, reader); err != nil {
			return feed{}, err
		}
	} else {
		for _, offered := range s.Offers(reader) {
			entities, err := d.kindEntities(s, offered)
			if err != nil {
				return feed{}, err
			}
			text = append(text, entities...)
		}
	}
	return feed{text, fmt.Sprintf(`"%x"`, sha256.Sum256(text))}, nil
}
