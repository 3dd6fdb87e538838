package templates

import (
	"strings"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
)

// maxHighlighted is the size past which YAML is shown plain, to keep pages quick.
const maxHighlighted = 64 << 10

// span is a run of text with the class that colours it.
type span struct{ class, text string }

func highlightYAML(text string) []span {
	if len(text) > maxHighlighted {
		return []span{{text: text}}
	}
	tokens, err := chroma.Tokenise(lexers.Get("yaml"), nil, text)
	if err != nil {
		return []span{{text: text}}
	}
	var spans []span
	for _, token := range tokens {
		class := ""
		switch {
		case token.Type == chroma.NameTag:
			class = "key"
		case token.Type.InCategory(chroma.Comment):
			class = "comment"
		case token.Type.InSubCategory(chroma.LiteralNumber) || token.Type.InCategory(chroma.Keyword):
			class = "constant"
		}
		if last := len(spans) - 1; last >= 0 && spans[last].class == class {
			spans[last].text += token.Value
		} else {
			spans = append(spans, span{class, token.Value})
		}
	}
	return spans
}

// diffLines splits a unified diff, leaving out the two lines that name its file.
func diffLines(diff string) []span {
	var lines []span
	for line := range strings.Lines(diff) {
		class := map[byte]string{'+': "added", '-': "removed", '@': "hunk", '\\': "hunk"}[line[0]]
		lines = append(lines, span{class, strings.TrimRight(line, "\r\n")})
	}
	return lines[min(2, len(lines)):]
}
