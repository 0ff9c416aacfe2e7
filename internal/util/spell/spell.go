// Package spell writes amounts as people read them.
package spell

import "fmt"

// Dollars spells a cost, with more digits for one below a cent.
func Dollars(cost float64) string {
	if cost > 0 && cost < 0.01 {
		return fmt.Sprintf("$%.4f", cost)
	}
	return fmt.Sprintf("$%.2f", cost)
}

// Count spells a number of things whose plural ends in s.
func Count(n int, thing string) string { return CountAs(n, thing, thing+"s") }

// CountAs spells a number with the words for one or for many.
func CountAs(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
