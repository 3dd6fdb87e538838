package request

import (
	"net/url"
	"time"
)

// DraftLifetime is how long a draft is kept after its last change.
const DraftLifetime = 14 * 24 * time.Hour

// Draft is a form that one person has filled in, but not submitted.
type Draft struct {
	// Form tells the person's drafts apart, and Address is the page that shows this one.
	Form, Address string
	Title         string
	Saved         time.Time
	Values        url.Values
}
