package main

import "testing"

func TestARowIsJudgedByItsMedians(t *testing.T) {
	figures := map[subject][]float64{pier: {5, 40, 4}, bare: {4, 4, 2}}
	for want, target := range map[string]target{
		"≤ 1.1 × bare pi: MISSED": atMost(1.1, bare),
		"≤ 1.25 × bare pi: met":   atMost(1.25, bare),
		"≤ 5: met":                under(5),
		"":                        atMost(100, agegr), // it was not measured
	} {
		if got := (&row{target: target, figures: figures}).verdict(); got != want {
			t.Errorf("verdict = %q, want %q", got, want)
		}
	}
	if got := spread((&row{figures: figures}).ratios(bare)); got != "2 (1.25–10)" {
		t.Errorf("ratio = %q", got)
	}
}
