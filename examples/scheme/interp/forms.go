package interp

import "slices"

// coreForm is syntax that the compiler knows. Its function is given the whole
// form, which has from least to most items after the keyword.
type coreForm struct {
	least, most int
	compile     func(in *Interpreter, form []syntax, s *scope, tail bool)
}

var coreForms map[symbol]*coreForm

func init() {
	coreForms = map[symbol]*coreForm{
		"if":     {2, 3, (*Interpreter).compileIf},
		"or":     {0, many, (*Interpreter).compileOr},
		"set!":   {2, 2, (*Interpreter).compileSet},
		"define": {1, many, (*Interpreter).compileDefine},
		"quote": {1, 1, func(in *Interpreter, form []syntax, _ *scope, tail bool) {
			in.compileConstant(form[1].build(in), tail)
		}},
		"begin": {0, many, func(in *Interpreter, form []syntax, s *scope, tail bool) {
			in.compileSequence(form[1:], s, tail)
		}},
		"lambda": {2, many, func(in *Interpreter, form []syntax, s *scope, tail bool) {
			in.compileLambda("", form, s)
			in.finish(tail)
		}},
		"define-syntax": {2, 2, func(in *Interpreter, form []syntax, s *scope, tail bool) {
			in.defineMacro(form, s)
			in.compileConstant(unspecified, tail)
		}},
	}
}

func (in *Interpreter) compileIf(form []syntax, s *scope, tail bool) {
	in.compile(form[1], s, false)
	toElse := in.emit(opJumpIfFalse, 0, 0)
	in.compile(form[2], s, tail)
	if !tail {
		toEnd := in.emit(opJump, 0, 0)
		defer in.land(toEnd)
	}
	in.land(toElse)
	in.compileSequence(form[3:], s, tail)
}

func (in *Interpreter) compileOr(form []syntax, s *scope, tail bool) {
	if len(form) == 1 {
		in.compileConstant(falseValue, tail)
		return
	}
	var toEnd []int
	for _, x := range form[1 : len(form)-1] {
		in.compile(x, s, false)
		toEnd = append(toEnd, in.emit(opJumpIfTrue, 0, 0))
	}
	in.compile(form[len(form)-1], s, tail)
	for _, jump := range toEnd {
		in.land(jump)
	}
	in.finish(tail)
}

func (in *Interpreter) compileLambda(name symbol, form []syntax, s *scope) {
	over := in.emit(opClosure, 0, 0)
	index := in.compileProcedure(name, form[1], form[2:], s)
	in.code[over].b = int32(index)
	in.land(over)
}

func (in *Interpreter) compileSet(form []syntax, s *scope, tail bool) {
	in.compile(form[2], s, false)
	if slot, depth, found := in.locate(form[1], s); depth >= 0 {
		in.emit(opSetLocal, slot, depth)
	} else {
		in.assigned[found.id] = true
		in.emit(opSetGlobal, slot, 0)
	}
	in.finish(tail)
}

// splitDefinition returns the name and the expression of a define form.
func splitDefinition(form []syntax) (name, value syntax) {
	name, body := form[1], form[2:]
	for header := asList(name); len(header.items) > 0; header = asList(name) {
		lambda := []syntax{&alias{symbol("lambda"), nil}, dotted(header.items[1:], header.tail)}
		name, body = header.items[0], []syntax{listOf(append(lambda, body...)...)}
	}
	switch len(body) {
	case 0:
		return name, boolLiteral(false)
	case 1:
		return name, body[0]
	}
	return name, nil
}

func (in *Interpreter) compileDefine(form []syntax, s *scope, tail bool) {
	id, value := splitDefinition(form)
	name, ok := nameOf(id)
	switch {
	case !ok || value == nil:
		panic(in.badSyntax(listOf(form...)))
	case s == in.top:
		// The names that the library's macros make up stay hidden.
		if a, ok := id.(*alias); ok && a.scope != nil {
			id = name
		}
		in.defined[id] = true
		delete(in.top.macros, id)
	case !slices.Contains(s.variables, id):
		panic(fail("%s is defined in an expression; move it to the start of a body", name))
	}

	if lambda := asList(value).items; len(lambda) > 2 && in.standardName(lambda[0], s) == "lambda" {
		in.compileLambda(name, lambda, s)
	} else {
		in.compile(value, s, false)
	}
	if slot, depth, _ := in.locate(id, s); depth >= 0 {
		in.emit(opSetLocal, slot, depth)
	} else {
		in.emit(opDefine, slot, 0)
	}
	in.finish(tail)
}

func (in *Interpreter) defineMacro(form []syntax, s *scope) {
	id, mac := form[1], newMacro(form[2], s)
	name, ok := nameOf(id)
	if !ok || mac == nil {
		panic(in.badSyntax(listOf(form...)))
	}
	if s == in.top {
		id = name
	}
	s.addMacro(id, mac)
}
