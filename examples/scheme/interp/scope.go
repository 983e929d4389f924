package interp

import (
	"slices"
	"strings"
	"unicode"

	"github.com/gckit-go/gckit/heap"
)

// scope is what the compiler knows of a frame. A chain of them ends at the
// interpreter's top scope or, in the library's code, at nil. So a script may
// redefine any name without breaking the library.
type scope struct {
	parent     *scope
	variables  []syntax
	parameters int // the variables after these are defined in the body
	macros     map[syntax]*macro
}

func (s *scope) addMacro(id syntax, mac *macro) {
	if s.macros == nil {
		s.macros = map[syntax]*macro{}
	}
	s.macros[id] = mac
}

// global names a variable in the pool.
type global struct {
	id      syntax
	library bool
}

// meaning is what an identifier stands for: a macro, a local variable if it
// has a scope, or else a global.
type meaning struct {
	macro *macro
	scope *scope
	index int
	global
}

func (in *Interpreter) resolve(id syntax, s *scope) meaning {
	for {
		for ; s != nil && s != in.top; s = s.parent {
			if i := slices.Index(s.variables, id); i >= 0 {
				return meaning{scope: s, index: i}
			} else if mac := s.macros[id]; mac != nil {
				return meaning{macro: mac}
			}
		}
		a, ok := id.(*alias)
		if !ok {
			break
		}
		if in.defined[a] {
			return meaning{global: global{id: a}}
		}
		id, s = a.original, a.scope
	}
	switch {
	case s != nil && in.top.macros[id] != nil:
		return meaning{macro: in.top.macros[id]}
	case s != nil && in.defined[id]:
		return meaning{global: global{id: id}}
	}
	return meaning{macro: library().macros[id], global: global{id, s == nil}}
}

// standardName returns the name of the core form or standard procedure that x
// is sure to mean, if there is one.
func (in *Interpreter) standardName(x syntax, s *scope) symbol {
	if _, ok := nameOf(x); !ok {
		return ""
	}
	found := in.resolve(x, s)
	name, _ := found.id.(symbol)
	if found.macro != nil || !found.library && (in.defined[name] || in.assigned[name] && coreForms[name] == nil) {
		return ""
	}
	return name
}

// macroOf returns the macro that x is a use of, or nil.
func (in *Interpreter) macroOf(x syntax, s *scope) *macro {
	if items := asList(x).items; len(items) > 0 {
		if _, ok := nameOf(items[0]); ok {
			return in.resolve(items[0], s).macro
		}
	}
	return nil
}

// noteDefinitions looks ahead for names that a program defines or assigns, so
// that calls which come earlier do not use the standard meanings.
func (in *Interpreter) noteDefinitions(x syntax, atTop bool) {
	items := asList(x).items
	if len(items) > 1 && items[0] == symbol("set!") {
		in.assigned[items[1]] = true
	} else if len(items) > 1 && items[0] == symbol("define") && atTop {
		in.defined[definedName(items[1])] = true
	}
	for _, item := range items {
		in.noteDefinitions(item, atTop && items[0] == symbol("begin"))
	}
}

// definedName returns the f of f, (f x) or ((f x) y).
func definedName(target syntax) syntax {
	for len(asList(target).items) > 0 {
		target = asList(target).items[0]
	}
	return target
}

// slotOf returns a global's place in the pool. A standard one gets its value
// when it is first mentioned, so a new interpreter costs almost nothing. It
// may collect.
func (in *Interpreter) slotOf(g global) int {
	slot, ok := in.globals[g]
	if ok {
		return slot
	}
	name, _ := g.id.(symbol)
	value := heap.Nil
	if i, ok := primitiveIndex[name]; ok {
		value = heap.Immediate(primitiveTag, i)
	}
	slot = in.addToPool(value)
	in.globals[g] = slot
	if definition := library().values[name]; definition != nil {
		in.unloaded = append(in.unloaded, unloaded{slot, name, definition})
	}
	return slot
}

// unbound is the failure of a global that has no value.
func (in *Interpreter) unbound(slot int) failure {
	var name symbol
	for g, i := range in.globals {
		if i == slot {
			name, _ = nameOf(g.id)
		}
	}
	if strings.ContainsFunc(string(name), unicode.IsUpper) {
		return fail("%s is not defined; if the program ignores case, start it with #!fold-case", name)
	}
	return fail("%s is not defined", name)
}
