package spell

import (
	"strings"
	"testing"
)

func TestAmounts(t *testing.T) {
	got := []string{Dollars(0), Dollars(0.0012), Dollars(1.5), Count(1, "row"), Count(0, "row"), CountAs(2, "reply ends", "replies end")}
	if want := "$0.00, $0.0012, $1.50, 1 row, 0 rows, 2 replies end"; strings.Join(got, ", ") != want {
		t.Errorf("got %q", got)
	}
}
