package files

import (
	"errors"
	"io/fs"
	"strings"
	"unicode"
)

// maxNameBytes is the longest name that common file systems can check out.
const maxNameBytes = 255

// CheckPath accepts only a path that names a file inside the repository on every system.
func CheckPath(name string) error {
	if name == "." || !fs.ValidPath(name) {
		return errors.New("the path must stay inside the repository, without . or .. in it")
	}
	if strings.ContainsFunc(name, func(r rune) bool { return r == '\\' || unicode.IsControl(r) }) {
		return errors.New("the path may not hold a backslash or a control character")
	}
	for part := range strings.SplitSeq(name, "/") {
		if strings.EqualFold(strings.TrimRight(part, ". "), ".git") {
			return errors.New("the path may not go through .git")
		}
		if len(part) > maxNameBytes {
			return errors.New("a file's name may not be longer than 255 bytes")
		}
	}
	return nil
}

// Within reports whether name is folder, or lies below it.
func Within(name, folder string) bool {
	rest, found := strings.CutPrefix(name, folder)
	return folder == "." || found && (rest == "" || rest[0] == '/')
}
