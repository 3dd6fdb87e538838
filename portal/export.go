package portal

import (
	"context"
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/claimdesk/claimdesk/auth"
)

// ExportAudit writes the matching events as CSV, newest first. It writes nothing if it refuses.
func (p *Portal) ExportAudit(ctx context.Context, user auth.User, words string, to io.Writer) error {
	const pageSize = 1000
	rows := [][]string{{"sequence", "time", "request", "event", "actor", "actor id", "subject", "text", "digest", "commit"}}
	for before := int64(0); ; rows = nil {
		events, err := p.Audit(ctx, user, words, before, pageSize)
		if err != nil {
			return err
		}
		for _, e := range events {
			before = e.Sequence
			rows = append(rows, []string{
				strconv.FormatInt(e.Sequence, 10), e.At.Format(time.RFC3339), e.RequestID, string(e.Type),
				inertCell(e.Actor), inertCell(e.ActorID), inertCell(e.Subject), inertCell(e.Text), e.Digest, e.Commit,
			})
		}
		if err := csv.NewWriter(to).WriteAll(rows); err != nil || len(events) < pageSize {
			return err
		}
	}
}

// inertCell keeps a spreadsheet from running users' text as a formula.
func inertCell(text string) string {
	if strings.IndexAny(strings.TrimLeft(text, " \n"), "=+-@\t\r") == 0 {
		return "'" + text
	}
	return text
}
