package secrets

import (
	"slices"
	"strings"
)

// maxName bounds how much of a name's end is read.
const maxName = 128

// sensitivity is what a name says about its value.
type sensitivity int

const (
	ordinary sensitivity = iota
	// ambiguous names, such as secret and key, mostly refer to a secret and only sometimes hold one.
	ambiguous
	// credential names hold a token or a key.
	credential
	// password names hold something that a person may have chosen, however short.
	password
)

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// lastWord splits DB_PASSWORD, db-password or dbPassword into what comes before, and "password".
func lastWord(name string) (rest, word string) {
	end := len(name)
	for end > 0 && !isUpper(name[end-1]) && !isLower(name[end-1]) {
		end--
	}
	start := end
	for start > 0 && isLower(name[start-1]) {
		start--
	}
	if start < end && start > 0 && isUpper(name[start-1]) {
		start--
	} else if start == end {
		for start > 0 && isUpper(name[start-1]) {
			start--
		}
	}
	return name[:start], strings.ToLower(name[start:end])
}

// classify goes by a name's last words, so that passwordFile and secretName are ordinary.
func classify(name string) sensitivity {
	// Helm charts name a Secret, or a key of one, in fields such as existingSecretPassword.
	if strings.HasPrefix(name, "existingSecret") {
		return ambiguous
	}
	name = name[max(len(name)-maxName, 0):]
	rest, word := lastWord(name)
	follows := func(words ...string) bool {
		_, previous := lastWord(rest)
		return slices.Contains(words, previous)
	}
	switch word {
	case "pass", "pwd", "pw", "passwd", "passphrase", "passwords", "requirepass":
		if follows("proxy", "fastcgi", "grpc", "uwsgi") && word == "pass" {
			return ambiguous
		}
		return password
	case "token", "apikey", "accesskey", "authtoken", "apitoken":
		return credential
	case "key", "keys":
		switch {
		case follows("public", "pub", "host", "cache", "idempotency"):
			return ordinary
		// A field called secretKey names a key of a Secret, but the variable SECRET_KEY holds one.
		case follows("api", "access", "private", "encryption", "signing", "master", "license"), follows("secret") && name == strings.ToUpper(name):
			return credential
		}
		return ambiguous
	case "secret":
		if follows("client", "jwt", "session", "cookie", "app", "api", "shared", "signing") {
			return credential
		}
		return ambiguous
	case "secrets", "secretkey", "tokens", "credential", "credentials", "creds", "auth", "authorization", "salt":
		return ambiguous
	case "base":
		if follows("key") {
			return credential
		}
	}
	if strings.HasSuffix(word, "password") {
		return password
	}
	return ordinary
}

// holdsReferences reports whether a field's own fields name secrets and keys, as those of secretRef do.
func holdsReferences(name string) bool {
	rest, word := lastWord(name[max(len(name)-maxName, 0):])
	_, previous := lastWord(rest)
	return word == "ref" || word == "refs" || previous == "existing" || previous == "secret" && word == "keys"
}

// takesValue reports whether an argument is a flag such as --password, whose secret would come next.
func takesValue(argument string) bool {
	return strings.HasPrefix(argument, "-") && !strings.ContainsAny(argument, "= ") && classify(argument) != ordinary &&
		!strings.HasPrefix(argument, "--no-") && !strings.HasPrefix(argument, "--ask-")
}

// judge decides whether a value is a secret, given its name.
func judge(name, value string) (hit, bool) {
	kind := classify(name)
	if kind == ordinary || isPlaceholder(value) || isLocation(value) {
		return hit{}, false
	}
	switch {
	case kind == password && len(value) >= 4:
		return hit{Finding{Rule: "password", What: "a password"}, value}, true
	case strings.ContainsAny(value, " \n"):
		return hit{}, false
	case looksRandom(value), kind == credential && len(value) >= 8 && !isSecretName(value):
		return hit{Finding{Rule: "credential", What: "a token or key"}, value}, true
	}
	return hit{}, false
}
