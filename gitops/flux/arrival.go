package flux

import (
	"slices"
	"strings"

	"github.com/claimdesk/claimdesk/manifest"
)

// checkArrival refuses a new key or value that Flux would alter or fail on. What the file already holds is let through.
func (sp speller) checkArrival(typed, stored, old manifest.Object) error {
	substituted := sp.mode != never
	existing := map[any]bool{}
	oddities(sp.read(old), substituted, func(_ manifest.Path, scalar any) { existing[scalar] = true })
	var suspects []manifest.Path
	var refusal error
	oddities(typed, substituted, func(field manifest.Path, scalar any) {
		if existing[scalar] || refusal != nil {
			return
		}
		field = slices.Clone(field)
		suspects = append(suspects, field)
		if text, isText := scalar.(string); !isText {
			refusal = refuse(field, "Flux's variable substitution rounds whole numbers past %d; write this one as text if the field allows", maxExactInteger)
		} else if i := strings.IndexFunc(text, breaksFlux); i >= 0 {
			refusal = refuse(field, "Flux cannot apply text that holds the control character %U", []rune(text[i:])[0])
		}
	})
	if refusal != nil || len(suspects) == 0 {
		return refusal
	}
	// The rest is tried. Variables are withheld, so all of it should come out as it was typed.
	trial := delivery{withhold: func(text string) bool { return substituted && len(variablesIn(text)) > 0 }}
	trial.restore = func(text string) string {
		read, _ := sp.read(text).(string)
		return read
	}
	if substituted {
		trial.lookup = func(string) (string, bool) { return "", true }
	}
	arrived := trial.run(stored)
	if arrived.err != nil && sp.mode != never && hasTooManyMarks(stored) {
		return refuse(nil, "once escaped, a resource may hold $$ and ${ no more than %d times", maxMarks)
	}
	for _, field := range suspects {
		want, _ := field.Lookup(typed)
		got, found := field.Lookup(arrived.object)
		if _, isText := want.(string); !found || isText && got != want {
			return refuse(field, "Flux would not apply this exactly as typed: its YAML conversion alters or rejects it")
		}
	}
	return nil
}

// breaksFlux picks the characters that JSON leaves as they are, but that YAML, as which Flux reads that JSON, does not take.
func breaksFlux(r rune) bool { return r >= 0x7f && r <= 0x9f || r == 0xfffe || r == 0xffff }

// oddities visits the keys and scalars that are not plain.
func oddities(value any, substituted bool, visit func(field manifest.Path, scalar any)) {
	manifest.Walk(nil, value, func(field manifest.Path, value any) {
		if len(field) > 0 && !isPlainKey(field[len(field)-1].Key, substituted) {
			visit(field, field[len(field)-1].Key)
		}
		switch value.(type) {
		case string, int64:
			if !isPlain(value, substituted) {
				visit(field, value)
			}
		}
	})
}
