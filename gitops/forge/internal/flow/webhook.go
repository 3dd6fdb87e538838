package flow

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
)

// Authentic compares a delivery's proof with the expected one in constant time. With no secret, nothing is authentic.
func Authentic(secret, expected, proof string) error {
	want, got := sha256.Sum256([]byte(expected)), sha256.Sum256([]byte(proof))
	if secret == "" || !hmac.Equal(want[:], got[:]) {
		return errors.New("the webhook's signature does not match")
	}
	return nil
}

// Signature is the hexadecimal HMAC-SHA256 of a delivery's body.
func Signature(secret string, body []byte) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	return hex.EncodeToString(mac.Sum(nil))
}
