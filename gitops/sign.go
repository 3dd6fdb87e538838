package gitops

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"
)

// signer makes an armoured, detached signature.
type signer func(payload io.Reader) (string, error)

// newSigner returns nil for no key.
func newSigner(key []byte) (sign signer, err error) {
	switch {
	case bytes.Contains(key, []byte("BEGIN PGP")):
		sign, err = newPGPSigner(key)
	case len(key) > 0:
		sign, err = newSSHSigner(key)
	}
	return sign, err
}

func newPGPSigner(key []byte) (signer, error) {
	ring, err := openpgp.ReadArmoredKeyRing(bytes.NewReader(key))
	if err != nil {
		return nil, err
	}
	if len(ring) != 1 {
		return nil, errors.New("it must hold exactly one OpenPGP key")
	}
	if signing, ok := ring[0].SigningKey(time.Now()); !ok || signing.PrivateKey == nil || signing.PrivateKey.Encrypted {
		return nil, errors.New("it must be a private key that can sign, has not expired and has no passphrase")
	}
	return func(payload io.Reader) (string, error) {
		var signature strings.Builder
		err := openpgp.ArmoredDetachSign(&signature, ring[0], payload, nil)
		return signature.String(), err
	}, nil
}

func newSSHSigner(key []byte) (signer, error) {
	private, err := ssh.ParsePrivateKey(key)
	if err != nil {
		return nil, err
	}
	return func(payload io.Reader) (string, error) {
		signature, err := sshsig.Sign(payload, private, sshsig.HashSHA512, "git")
		if err != nil {
			return "", err
		}
		return string(sshsig.Armor(signature)), nil
	}, nil
}

func (sign signer) commit(commit *object.Commit) (string, error) {
	unsigned := &plumbing.MemoryObject{}
	if err := commit.EncodeWithoutSignature(unsigned); err != nil {
		return "", err
	}
	payload, err := unsigned.Reader()
	if err != nil {
		return "", err
	}
	defer payload.Close()
	return sign(payload)
}
