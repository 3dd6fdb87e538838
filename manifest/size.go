package manifest

import "unicode/utf8"

// IsModest reports whether a resource is so far inside the limits that Parse is sure to read back what Encode writes for it.
func IsModest(resource Object) bool {
	// Escapes and indentation can make each byte about a hundred.
	budget := MaxFileBytes / 128
	return fits(resource, MaxDepth/2, &budget)
}

func fits(value any, depth int, budget *int) bool {
	if *budget -= 8; depth < 0 || *budget < 0 {
		return false
	}
	switch typed := value.(type) {
	case string:
		*budget -= len(typed)
		return *budget >= 0 && utf8.ValidString(typed)
	case Object:
		for key, child := range typed {
			if !fits(key, depth, budget) || !fits(child, depth-1, budget) {
				return false
			}
		}
	case []any:
		for _, item := range typed {
			if !fits(item, depth-1, budget) {
				return false
			}
		}
	}
	return true
}

// MaxValues bounds a requested resource. YAML's library needs over a kilobyte to write each value.
const MaxValues = 100_000

// CountValues counts a resource's scalars, lists and mappings.
func CountValues(resource Object) int { return count(resource) }

func count(value any) int {
	total := 1
	switch typed := value.(type) {
	case Object:
		for _, child := range typed {
			total += count(child)
		}
	case []any:
		for _, item := range typed {
			total += count(item)
		}
	}
	return total
}
