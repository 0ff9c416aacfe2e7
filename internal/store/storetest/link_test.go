package storetest

import "testing"

func TestAnAddressIsGivenOutOnce(t *testing.T) {
	addr, err := FreeAddr()
	if err != nil {
		t.Fatal(err)
	}
	if claim(addr) == nil {
		t.Errorf("%s could be claimed again", addr)
	}
}
