package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
)

// subject is what is measured.
type subject string

const (
	pier  subject = "pier"
	agegr subject = "agegr"
	bare  subject = "bare pi"
	codex subject = "codex"
	srt   subject = "srt"
	piACP subject = "pi-acp"
)

// row is one figure, taken once a run from each subject.
type row struct {
	name, unit string
	target     target
	figures    map[subject][]float64
}

func newRow(name, unit string, t target) *row {
	return &row{name, unit, t, map[subject][]float64{}}
}

// target bounds pier's figure by a multiple of another subject's or, without one, by the limit itself.
// The zero value bounds nothing.
type target struct {
	other subject
	limit float64
}

func atMost(factor float64, other subject) target { return target{other, factor} }
func under(limit float64) target                  { return target{limit: limit} }

// verdict compares the medians, and says how.
func (r *row) verdict() string {
	t := r.target
	if t == (target{}) || len(r.figures[pier]) == 0 || t.other != "" && len(r.figures[t.other]) == 0 {
		return ""
	}
	bound, rule := t.limit, "≤ "+digits(t.limit)
	if t.other != "" {
		bound, rule = bound*median(r.figures[t.other]), fmt.Sprint(rule, " × ", t.other)
	}
	if median(r.figures[pier]) > bound {
		return rule + ": MISSED"
	}
	return rule + ": met"
}

// ratios divides pier's figure by the other's, run by run.
func (r *row) ratios(other subject) (ratios []float64) {
	for run := range min(len(r.figures[pier]), len(r.figures[other])) {
		ratios = append(ratios, r.figures[pier][run]/r.figures[other][run])
	}
	return ratios
}

// named gives the figures of subjects that have no column of their own.
func (r *row) named(subjects ...subject) string {
	var cells []string
	for _, who := range subjects {
		if figures := r.figures[who]; len(figures) > 0 {
			cells = append(cells, fmt.Sprint(who, " ", spread(figures)))
		}
	}
	return strings.Join(cells, ", ")
}

// report writes a Markdown table.
func report(out io.Writer, rows []*row) {
	table := tabwriter.NewWriter(out, 0, 0, 1, ' ', 0)
	line := func(cells ...string) {
		for _, cell := range cells {
			fmt.Fprintf(table, "| %s\t", cell)
		}
		fmt.Fprintln(table, "|")
	}
	line("Median (lowest–highest)", "pier", "agegr", "bare pi", "Others", "pier ÷ agegr", "pier ÷ bare pi", "Target")
	line(slices.Repeat([]string{"---"}, 8)...)
	for _, r := range rows {
		line(r.name+", "+r.unit, spread(r.figures[pier]), spread(r.figures[agegr]), spread(r.figures[bare]), r.named(codex, srt, piACP),
			spread(r.ratios(agegr)), spread(r.ratios(bare)), r.verdict())
	}
	_ = table.Flush() // there is nowhere else to report to
}

func spread(figures []float64) string {
	if len(figures) == 0 {
		return ""
	}
	low, high := digits(slices.Min(figures)), digits(slices.Max(figures))
	if low == high {
		return low
	}
	return fmt.Sprintf("%s (%s–%s)", digits(median(figures)), low, high)
}

// digits rounds to three significant digits, or to a whole number.
func digits(x float64) string {
	if math.Abs(x) >= 100 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 3, 64)
}

func median(figures []float64) float64 { return quantile(figures, 0.5) }

// quantile interpolates between the two nearest figures.
func quantile(figures []float64, q float64) float64 {
	sorted := slices.Sorted(slices.Values(figures))
	below, part := math.Modf(q * float64(len(sorted)-1))
	low, high := sorted[int(below)], sorted[min(int(below)+1, len(sorted)-1)]
	return low + part*(high-low)
}
