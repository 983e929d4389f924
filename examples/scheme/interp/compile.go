package interp

import (
	"slices"

	"github.com/gckit-go/gckit/heap"
)

// compiler is the interpreter's Go-side state. A script could make it grow
// through macros or eval, so it has limits in proportion to the heap's.
type compiler struct {
	code       []instruction
	procedures []procedure
	globals    map[global]int
	unloaded   []unloaded
	top        *scope
	// defined and assigned hold the names that have lost their standard meaning.
	defined, assigned map[syntax]bool

	budget      int // for all the instructions, and for the work of each Eval
	work, depth int
}

// procedure describes a lambda expression.
type procedure struct {
	name      symbol
	entry     int
	required  int
	variadic  bool
	frameSize int
}

func newCompiler(heapBytes int64) compiler {
	return compiler{
		code: slices.Clone(startCode), globals: map[global]int{}, top: new(scope),
		defined: map[syntax]bool{}, assigned: map[syntax]bool{}, budget: int(min(max(heapBytes/32, 1<<15), 1<<21)),
	}
}

// spend counts work, and fails if there has been too much.
func (c *compiler) spend(work int) {
	if c.work += work; c.work > 8*c.budget {
		panic(fail("%w: there is too much to compile, or a macro expands without end", heap.ErrOutOfMemory))
	}
}

// descend is spend for a recursive step, which must defer the result.
func (c *compiler) descend(work int) (ascend func()) {
	if c.depth++; c.depth > maxNesting {
		panic(fail("this form is nested more than %d deep, or a macro in it expands without end", maxNesting))
	}
	c.spend(work)
	return func() { c.depth-- }
}

// emit adds an instruction and returns its place.
func (c *compiler) emit(op opcode, a, b int) int {
	if len(c.code) >= c.budget {
		panic(fail("%w: the program has more than %d instructions; give it a larger heap", heap.ErrOutOfMemory, c.budget))
	}
	c.code = append(c.code, instruction{op: op, a: int32(a), b: int32(b)})
	return len(c.code) - 1
}

// land makes a jump lead to the next instruction.
func (c *compiler) land(jump int) { c.code[jump].a = int32(len(c.code)) }

func (in *Interpreter) quote(x syntax) string { return in.describe(x.build(in)) }

func (in *Interpreter) badSyntax(x syntax) failure { return fail("bad syntax: %s", in.quote(x)) }

// compileThunk returns a closure that evaluates a top-level form. It may collect.
func (in *Interpreter) compileThunk(x syntax) heap.Ref {
	entry := len(in.code)
	in.compile(x, in.top, true)
	in.loadLibrary()
	in.procedures = append(in.procedures, procedure{entry: entry, frameSize: 1})
	return in.m.New(closureType, heap.Int(len(in.procedures)-1))
}

// compile emits code that leaves x's value in the accumulator or, if x is in
// tail position, returns it. It may collect, but holds no Ref while it does.
func (in *Interpreter) compile(x syntax, s *scope, tail bool) {
	defer in.descend(1)()
	form, isList := x.(*list)
	_, isIdentifier := nameOf(x)
	switch mac := in.macroOf(x, s); {
	case mac != nil:
		in.compile(in.expand(mac, form), s, tail)
	case isIdentifier:
		in.compileVariable(x, s)
		in.finish(tail)
	case !isList || len(form.items) == 0:
		in.compileConstant(x.build(in), tail)
	case form.tail != nil:
		panic(in.badSyntax(x))
	default:
		core := coreForms[in.standardName(form.items[0], s)]
		if core == nil {
			in.compileCall(form.items[0], form.items[1:], s, tail)
		} else if n := len(form.items) - 1; n < core.least || n > core.most {
			panic(in.badSyntax(x))
		} else {
			core.compile(in, form.items, s, tail)
		}
	}
}

func (in *Interpreter) finish(tail bool) {
	if tail {
		in.emit(opReturn, 0, 0)
	}
}

func (in *Interpreter) compileConstant(value heap.Ref, tail bool) {
	if value.IsObject() {
		in.emit(opPool, in.addToPool(value), 0)
	} else { // it is good for ever, so Go's memory can hold it
		i := in.emit(opImmediate, 0, 0)
		in.code[i].value = value
	}
	in.finish(tail)
}

// locate returns where a variable is: in a frame that is depth out from s or,
// if depth is -1, in the pool.
func (in *Interpreter) locate(id syntax, s *scope) (slot, depth int, found meaning) {
	if _, ok := nameOf(id); !ok {
		panic(fail("%s is not a variable", in.quote(id)))
	}
	if found = in.resolve(id, s); found.macro != nil || coreForms[in.standardName(id, s)] != nil {
		panic(fail("%s is syntax, not a variable", in.quote(id)))
	} else if found.scope == nil {
		return in.slotOf(found.global), -1, found
	}
	for ; s != found.scope; s = s.parent {
		depth++
	}
	return 1 + found.index, depth, found
}

func (in *Interpreter) compileVariable(id syntax, s *scope) {
	switch slot, depth, found := in.locate(id, s); {
	case depth < 0:
		in.emit(opPool, slot, 0)
	case depth == 0 && found.index < s.parameters:
		in.emit(opParameter, slot, 0)
	default:
		in.emit(opLocal, slot, depth)
	}
}

// compilePush is compile, followed by a push.
func (in *Interpreter) compilePush(x syntax, s *scope) {
	start := len(in.code)
	if in.compile(x, s, false); len(in.code) == start+1 && in.code[start].op == opParameter {
		in.code[start].op = opPushParameter
	} else {
		in.emit(opPush, 0, 0)
	}
}

func (in *Interpreter) compileCall(operator syntax, operands []syntax, s *scope, tail bool) {
	index, isPrimitive := primitiveIndex[in.standardName(operator, s)]
	if isPrimitive && in.compileInline(index, operands, s) {
		in.finish(tail)
		return
	}
	for _, x := range operands {
		in.compilePush(x, s)
	}
	if lambda := asList(operator).items; len(lambda) > 2 && in.standardName(lambda[0], s) == "lambda" {
		if parameters := asList(lambda[1]); parameters.tail == nil && len(parameters.items) == len(operands) {
			in.compileLet(parameters, lambda[2:], s, tail)
			return
		}
	}
	if isPrimitive && primitives[index].fn != nil {
		in.emit(opPrimitive, index, len(operands))
	} else {
		in.compile(operator, s, false)
		in.emit(opCall, len(operands), 0)
	}
	in.finish(tail)
}

// compileInline emits a primitive's own instruction, if it has one that suits.
func (in *Interpreter) compileInline(index int, operands []syntax, s *scope) bool {
	op, ok := inlined[primitives[index].name]
	if !ok || len(operands) != op.operands() {
		return false
	}
	if len(operands) == 2 {
		in.compilePush(operands[0], s)
	}
	in.compile(operands[len(operands)-1], s, false)
	in.emit(op, index, 0)
	return true
}

// compileLet runs a body in a frame of the pushed operands, without a closure.
func (in *Interpreter) compileLet(parameters *list, body []syntax, s *scope, tail bool) {
	inner, body := in.openScope(parameters, body, s)
	in.emit(opEnter, inner.parameters, 1+len(inner.variables))
	if in.compileSequence(body, inner, tail); !tail {
		in.emit(opLeave, 0, 0)
	}
}

// compileProcedure emits a lambda's body and returns its index in procedures.
func (in *Interpreter) compileProcedure(name symbol, formals syntax, body []syntax, s *scope) int {
	parameters, entry := asList(formals), len(in.code)
	inner, body := in.openScope(parameters, body, s)
	in.compileSequence(body, inner, true)
	in.procedures = append(in.procedures, procedure{name, entry, len(parameters.items), parameters.tail != nil, 1 + len(inner.variables)})
	return len(in.procedures) - 1
}

// openScope returns the scope of a body, and its forms with definitions exposed.
func (in *Interpreter) openScope(parameters *list, body []syntax, parent *scope) (*scope, []syntax) {
	s := &scope{parent: parent, variables: slices.Clone(parameters.items)}
	if parameters.tail != nil {
		s.variables = append(s.variables, parameters.tail)
	}
	s.parameters = len(s.variables)
	for i, id := range s.variables {
		if _, ok := nameOf(id); !ok || slices.Contains(s.variables[:i], id) {
			panic(fail("%s is not a list of different variables", in.quote(dotted(parameters.items, parameters.tail))))
		}
	}
	return s, in.scanBody(nil, body, s)
}

// scanBody adds the variables and macros that body defines to s, and appends
// its other forms to scanned.
func (in *Interpreter) scanBody(scanned, body []syntax, s *scope) []syntax {
	defer in.descend(len(body))()
	for _, x := range body {
		var keyword symbol
		items := asList(x).items
		if len(items) > 1 {
			keyword = in.standardName(items[0], s)
		}
		switch mac := in.macroOf(x, s); {
		case mac != nil:
			scanned = in.scanBody(scanned, []syntax{in.expand(mac, asList(x))}, s)
		case keyword == "begin":
			scanned = in.scanBody(scanned, items[1:], s)
		case keyword == "define-syntax" && len(items) == 3:
			in.defineMacro(items, s)
		default:
			if keyword == "define" && !slices.Contains(s.variables, definedName(items[1])) {
				s.variables = append(s.variables, definedName(items[1]))
			}
			scanned = append(scanned, x)
		}
	}
	return scanned
}

func (in *Interpreter) compileSequence(forms []syntax, s *scope, tail bool) {
	if len(forms) == 0 {
		in.compileConstant(unspecified, tail)
	}
	for i, x := range forms {
		in.compile(x, s, tail && i == len(forms)-1)
	}
}
