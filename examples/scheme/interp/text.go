package interp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gckit-go/gckit/heap"
)

func (a args) text(i int) string { return a.goString(a.of(i, stringType)) }

func (a args) char(i int) rune {
	if !a.at(i).IsImmediate(charTag) {
		panic(a.wrong(a.at(i), "a character"))
	}
	return rune(a.at(i).Payload())
}

// unordered is what comparing with a NaN gives.
const unordered = 2

// comparisons returns =, <, >, <= and >=, with their names put in a format.
// The function compares an argument with the next, as [cmp.Compare] does.
func comparisons(format string, compare func(a args, i int) int) (all []primitive) {
	for name, accepted := range map[string][2]int{"=": {0, 0}, "<": {-1, -1}, ">": {1, 1}, "<=": {-1, 0}, ">=": {0, 1}} {
		all = append(all, primitive{symbol(fmt.Sprintf(format, name)), 1, many, func(a args) heap.Ref {
			for i := range a.n - 1 {
				if order := compare(a, i); order < accepted[0] || order > accepted[1] {
					return falseValue
				}
			}
			return trueValue
		}})
	}
	// A primitive's index is stored in heaps, so it should not vary between runs.
	slices.SortFunc(all, func(p, q primitive) int { return cmp.Compare(p.name, q.name) })
	return all
}

func textPrimitives() []primitive {
	class := func(name symbol, test func(rune) bool) primitive {
		return primitive{name, 1, 1, func(a args) heap.Ref { return boolean(test(a.char(0))) }}
	}
	return slices.Concat(
		comparisons("char%s?", func(a args, i int) int { return cmp.Compare(a.char(i), a.char(i+1)) }),
		comparisons("char-ci%s?", func(a args, i int) int { return cmp.Compare(unicode.ToLower(a.char(i)), unicode.ToLower(a.char(i+1))) }),
		comparisons("string%s?", func(a args, i int) int { return cmp.Compare(a.text(i), a.text(i+1)) }),
		comparisons("string-ci%s?", func(a args, i int) int { return cmp.Compare(strings.ToLower(a.text(i)), strings.ToLower(a.text(i+1))) }),
		[]primitive{
			class("char-alphabetic?", unicode.IsLetter), class("char-numeric?", unicode.IsDigit), class("char-whitespace?", unicode.IsSpace),
			class("char-upper-case?", unicode.IsUpper), class("char-lower-case?", unicode.IsLower),
			{"char-upcase", 1, 1, func(a args) heap.Ref { return character(unicode.ToUpper(a.char(0))) }},
			{"char-downcase", 1, 1, func(a args) heap.Ref { return character(unicode.ToLower(a.char(0))) }},
			{"char->integer", 1, 1, func(a args) heap.Ref { return heap.Int(int(a.char(0))) }},
			{"integer->char", 1, 1, func(a args) heap.Ref { return character(rune(a.index(0, 0, utf8.MaxRune))) }},
			{"symbol->string", 1, 1, func(a args) heap.Ref { return a.newString(a.m.StringOf(a.of(0, symbolType))) }},
			{"string->symbol", 1, 1, func(a args) heap.Ref { return a.intern(a.text(0)) }},
			{"string->uninterned-symbol", 1, 1, func(a args) heap.Ref { return a.m.NewString(symbolType, a.text(0)) }},
			{"number->string", 1, 2, func(a args) heap.Ref { return a.newString(a.number(0).format(a.radix())) }},
			{"string->number", 1, 2, func(a args) heap.Ref {
				if n, err := parseNumber(a.text(0), a.radix()); err == nil {
					return n.build(a.Interpreter)
				}
				return falseValue
			}},
		},
	)
}

func (a args) radix() int {
	if a.n < 2 {
		return 10
	}
	return a.index(1, 2, 36)
}
