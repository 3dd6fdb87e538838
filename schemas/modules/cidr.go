package modules

import (
	"errors"
	"math/big"
	"net"
	"net/netip"
	"regexp"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// OpenTofu reads numbers with leading zeros as decimal, where Go refuses them.
var leadingZeros = regexp.MustCompile(`(^|[./])0+([0-9])`)

func parsePrefix(value cty.Value) (netip.Prefix, error) {
	prefix, err := netip.ParsePrefix(leadingZeros.ReplaceAllString(value.AsString(), "$1$2"))
	if err != nil {
		return prefix, errors.New("it is not a range in CIDR notation")
	}
	return prefix.Masked(), nil
}

func wholeNumber(value cty.Value) (*big.Int, error) {
	number, accuracy := value.AsBigFloat().Int(nil)
	if number == nil || accuracy != big.Exact {
		return nil, errors.New("it needs a whole number")
	}
	return number, nil
}

// nth returns the start of the nth block of a prefix, where each block has a prefix of the given length.
func nth(prefix netip.Prefix, bits int, n *big.Int) (netip.Addr, error) {
	address := prefix.Addr().AsSlice()
	if n.Sign() < 0 || n.BitLen() > bits-prefix.Bits() {
		return netip.Addr{}, errors.New("the range has no room for that number")
	}
	offset := new(big.Int).Lsh(n, uint(prefix.Addr().BitLen()-bits))
	found, _ := netip.AddrFromSlice(offset.Or(offset, new(big.Int).SetBytes(address)).FillBytes(address))
	return found, nil
}

func cidrHost(arguments []cty.Value) (cty.Value, error) {
	prefix, err := parsePrefix(arguments[0])
	if err != nil {
		return cty.NilVal, err
	}
	n, err := wholeNumber(arguments[1])
	if err != nil {
		return cty.NilVal, err
	}
	bits := prefix.Addr().BitLen()
	if n.Sign() < 0 {
		n.Add(n, new(big.Int).SetBit(new(big.Int), bits-prefix.Bits(), 1))
	}
	host, err := nth(prefix, bits, n)
	return cty.StringVal(host.String()), err
}

func cidrNetmask(arguments []cty.Value) (cty.Value, error) {
	prefix, err := parsePrefix(arguments[0])
	if err != nil || !prefix.Addr().Is4() {
		return cty.NilVal, errors.New("it is not an IPv4 range in CIDR notation")
	}
	return cty.StringVal(net.IP(net.CIDRMask(prefix.Bits(), 32)).String()), nil
}

func cidrSubnet(arguments []cty.Value) (cty.Value, error) {
	prefix, err := parsePrefix(arguments[0])
	if err != nil {
		return cty.NilVal, err
	}
	added, addedErr := wholeNumber(arguments[1])
	n, err := wholeNumber(arguments[2])
	if err = errors.Join(addedErr, err); err != nil {
		return cty.NilVal, err
	}
	if added.Sign() < 0 || added.Cmp(big.NewInt(int64(prefix.Addr().BitLen()-prefix.Bits()))) > 0 {
		return cty.NilVal, errors.New("the range has no room for that many bits")
	}
	bits := prefix.Bits() + int(added.Int64())
	start, err := nth(prefix, bits, n)
	return cty.StringVal(netip.PrefixFrom(start, bits).String()), err
}

func cidrContains(arguments []cty.Value) (cty.Value, error) {
	outer, err := parsePrefix(arguments[0])
	if err != nil {
		return cty.NilVal, err
	}
	text := arguments[1].AsString()
	if !strings.Contains(text, "/") {
		text += map[bool]string{false: "/32", true: "/128"}[strings.Contains(text, ":")]
	}
	inner, err := parsePrefix(cty.StringVal(text))
	if err != nil || inner.Addr().Is4() != outer.Addr().Is4() {
		return cty.NilVal, errors.New("it needs an address or a range of the same family")
	}
	return cty.BoolVal(inner.Bits() >= outer.Bits() && outer.Contains(inner.Addr())), nil
}
