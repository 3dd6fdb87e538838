package portal

import (
	"maps"
	"slices"
	"time"

	"github.com/claimdesk/claimdesk/portal/request"
)

// headStart is how long a freshly pushed, approved pull request has its files to itself.
// It is short, so that one that waits for slow checks does not hold the others up.
const headStart = 10 * time.Second

// turns says, for each file, whose merge is expected next. That merge makes the other approved
// pull requests for the file out of date, so pushing them again before it would be wasted.
type turns map[string]turn

type turn struct {
	request string
	until   time.Time
}

func (t turns) take(r *request.Request) {
	if until := r.Pull.Pushed.Add(headStart); r.State == request.Approved && time.Now().Before(until) {
		for _, file := range r.Summary.Files {
			t[file.Path] = turn{r.ID, until}
		}
	}
}

// end frees a request's files, and those whose time is up.
func (t turns) end(id string) {
	maps.DeleteFunc(t, func(_ string, each turn) bool { return each.request == id || time.Now().After(each.until) })
}

func (t turns) holdsBack(r *request.Request) bool {
	return r.State == request.Approved && r.Pull != nil && slices.ContainsFunc(r.Summary.Files, func(file request.FileDiff) bool {
		return t[file.Path].request != r.ID && time.Now().Before(t[file.Path].until)
	})
}
