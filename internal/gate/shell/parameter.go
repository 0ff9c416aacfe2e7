package shell

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/pier/pier/internal/gate/effect"
	"github.com/pier/pier/internal/gate/program"
	"github.com/pier/pier/internal/gate/word"
)

const maxTrimmed = 512 // the longest value that patterns are matched against

// parameter returns the elements of $name or ${…}.
func (a *analysis) parameter(p *syntax.ParamExp, w *world) []string {
	if p.Param == nil {
		a.unclear("uses shell syntax that the gate does not know")
		return nil
	}
	values := a.elements(p, w)
	change := func(f func(string) string) []string {
		changed := make([]string, len(values))
		for i, value := range values {
			changed[i] = a.spend(f(value))
		}
		return changed
	}
	switch {
	case p.Slice != nil:
		a.expression(p.Slice.Offset, w)
		a.expression(p.Slice.Length, w)
		values = change(altered)
	case p.Repl != nil:
		old, with := a.value(p.Repl.Orig, w), a.value(p.Repl.With, w)
		values = change(func(value string) string { return replace(value, old, with, p.Repl.All) })
	case p.Exp != nil:
		operand := a.value(p.Exp.Word, w)
		if len(values) == 0 {
			values = []string{""}
		}
		values = change(func(value string) string { return a.operate(p, value, operand, w) })
	}
	switch {
	case p.Length:
		return []string{word.Name}
	case p.Excl:
		name := strings.Join(values, "")
		if a.evaluated(name); p.Index == nil && p.Names == 0 && (!word.Known(name) || a.scalar(w, name) == word.Secret) {
			return []string{word.Secret}
		}
		return []string{word.Unknown}
	}
	return values
}

// elements returns the part of a variable that a parameter names.
func (a *analysis) elements(p *syntax.ParamExp, w *world) []string {
	name, index := p.Param.Value, "0"
	if of, ok := p.Index.(*syntax.Word); ok {
		index = of.Lit()
	} else if p.Index != nil {
		index = ""
	}
	a.expression(p.Index, w)
	if n, err := strconv.Atoi(name); err == nil && n > 0 {
		name, index = "@", strconv.Itoa(n-1)
	} else if name == "@" || name == "*" {
		name, index = "@", name
	}
	values := a.lookup(w, name)
	switch n, err := strconv.Atoi(index); {
	case index == "@":
		return values
	case index == "*":
		return []string{strings.Join(values, " ")}
	case err != nil || n < 0 || n >= len(values) && !word.Known(strings.Join(values, "")):
		return []string{word.Any(values...)}
	case n < len(values):
		return values[n : n+1]
	}
	return []string{""}
}

// operate applies the operator of ${name OP operand} to one value.
func (a *analysis) operate(p *syntax.ParamExp, value, operand string, w *world) string {
	// Without a colon, an operator tells an empty variable from an unset one, which values do not.
	unsure := word.Wild(value) || value == "" && !strings.HasPrefix(p.Exp.Op.String(), ":")
	switch p.Exp.Op {
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		if unsure {
			return word.Any("", operand)
		}
		if value == "" {
			return ""
		}
		return operand
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		inherited := w.find(p.Param.Value) == nil && value == program.Inherited(p.Param.Value, a.Home)
		if (unsure || inherited) && strings.Contains(operand, "/") {
			// The value may not show it, but a default that names a store of secrets still counts.
			a.note(effect.Effect{Kind: effect.Mention, Target: word.Join(w.dir, operand)})
		}
		if unsure {
			value = word.Derived(value + operand)
		} else if value == "" || inherited && operand != "" && !path.IsAbs(value) {
			value = operand
		}
		if p.Exp.Op == syntax.AssignUnset || p.Exp.Op == syntax.AssignUnsetOrNull {
			a.assign(w, binding{name: p.Param.Value, values: []string{value}})
		}
		return value
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		return value
	case syntax.RemSmallPrefix, syntax.RemLargePrefix, syntax.RemSmallSuffix, syntax.RemLargeSuffix:
		if len(value) <= maxTrimmed && a.afford(len(value)*len(value)*len(operand)/wordCost) {
			return trim(value, operand, p.Exp.Op)
		}
	case syntax.OtherParamOps:
		if operand == "P" {
			a.unclear("expands a variable as a prompt, which can run commands")
		}
	}
	return altered(value)
}

// altered stands for a value that was changed in a way that is not followed.
func altered(value string) string {
	if value == word.Name {
		return value
	}
	return word.Derived(value)
}

func trim(value, pattern string, op syntax.ParExpOperator) string {
	if word.Wild(value) || !word.Known(pattern) || strings.Contains(pattern, "[") {
		return altered(value)
	}
	var rests []string // from the shortest match to the longest
	for n := range len(value) + 1 {
		cut, rest := value[:n], value[n:]
		if op == syntax.RemSmallSuffix || op == syntax.RemLargeSuffix {
			cut, rest = value[len(value)-n:], value[:len(value)-n]
		}
		if word.Match(pattern, cut) {
			rests = append(rests, rest)
		}
	}
	if op == syntax.RemLargePrefix || op == syntax.RemLargeSuffix {
		slices.Reverse(rests)
	}
	switch {
	case len(rests) == 0:
		return value
	case rests[0] == "*" && value != "*":
		return word.Name // some of the files, as before, and not all of them
	}
	return rests[0]
}

func replace(value, old, with string, all bool) string {
	if old == "" || !word.Known(old) || word.IsGlob(old) || strings.ContainsAny(old[:1], "#%") || len(value)+len(with) > maxTrimmed {
		return word.Any(altered(value), with+word.Name)
	}
	if all {
		return strings.ReplaceAll(value, old, with)
	}
	return strings.Replace(value, old, with, 1)
}

// expression follows the expansions and assignments in arithmetic or in [[ … ]].
func (a *analysis) expression(root syntax.Node, w *world) {
	if root == nil {
		return
	}
	counted := func(target syntax.ArithmExpr) {
		if name, ok := target.(*syntax.Word); ok {
			w.bind(binding{name: name.Lit(), values: []string{word.Name}})
		}
	}
	syntax.Walk(root, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Word:
			text := a.value(n, w)
			if a.evaluated(text); syntax.ValidName(text) {
				a.evaluated(a.scalar(w, text))
			}
			return false
		case *syntax.UnaryArithm:
			if n.Op == syntax.Inc || n.Op == syntax.Dec {
				defer counted(n.X)
				a.expression(n.X, w)
				return false
			}
		case *syntax.BinaryArithm:
			if op := n.Op.String(); strings.HasSuffix(op, "=") && !word.Set("== != <= >=").Has(op) {
				defer counted(n.X)
				a.expression(n.X, w)
				a.expression(n.Y, w)
				return false
			}
		}
		return true
	})
}

// evaluated checks text that the shell takes as a variable's name, since it runs what a subscript holds.
func (a *analysis) evaluated(text string) {
	if _, subscript, ok := strings.Cut(text, "["); ok && (strings.Contains(subscript, "$(") || strings.Contains(subscript, "`")) {
		a.unclear("has a command inside an array subscript")
	}
}
