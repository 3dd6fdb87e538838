package manifest

import "unicode/utf8"

// IsModest reports whether a value is so far inside the limits that Parse is sure to read back what Encode writes for it.
func IsModest(value any) bool {
	// Escapes and indentation can make each byte about a hundred.
	budget := MaxFileBytes / 128
	return fits(value, MaxDepth/2, &budget)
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
