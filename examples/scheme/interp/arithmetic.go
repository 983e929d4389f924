package interp

import (
	"cmp"
	"math"

	"github.com/gckit-go/gckit/heap"
)

func (a args) number(i int) number {
	n, ok := a.numberOf(a.at(i))
	if !ok {
		panic(a.wrong(a.at(i), "a number"))
	}
	return n
}

func (a args) integer(i int) int64 {
	n, ok := a.number(i).toExact()
	if !ok {
		panic(a.wrong(a.at(i), "an integer of 64 bits"))
	}
	return n.i
}

// checked returns an exact result, which must not have overflowed.
func checked(result int64, ok bool) number {
	if !ok {
		panic(fail("integer overflow: the result does not fit 64 bits; use floats"))
	}
	return exact(result)
}

func add(x, y number) number {
	if !x.exact || !y.exact {
		return inexact(x.f + y.f)
	}
	return checked(x.i+y.i, x.i+y.i > x.i == (y.i > 0))
}

func subtract(x, y number) number {
	if !x.exact || !y.exact {
		return inexact(x.f - y.f)
	}
	return checked(x.i-y.i, x.i-y.i < x.i == (y.i > 0))
}

func multiply(x, y number) number {
	if !x.exact || !y.exact {
		return inexact(x.f * y.f)
	}
	product := x.i * y.i
	return checked(product, math.Abs(x.f*y.f) < 1<<62 || product/x.i == y.i && (x.i != -1 || y.i != math.MinInt64))
}

func divide(x, y number) number {
	if x.exact && y.exact && x.i%nonZero(y.i) == 0 {
		return exact(quotient(x.i, y.i))
	}
	return inexact(x.f / y.f)
}

func nonZero(divisor int64) int64 {
	if divisor == 0 {
		panic(fail("division by zero"))
	}
	return divisor
}

func quotient(x, y int64) int64 { return checked(x/nonZero(y), x != math.MinInt64 || y != -1).i }

func modulo(x, y int64) int64 {
	r := x % nonZero(y)
	if r != 0 && r < 0 != (y < 0) {
		r += y
	}
	return r
}

func power(x, y number) number {
	if !x.exact || !y.exact || y.i < 0 {
		return inexact(math.Pow(x.f, y.f))
	}
	result := exact(1)
	for n := y.i; n > 0; n /= 2 {
		if n%2 == 1 {
			result = multiply(result, x)
		}
		if n > 1 {
			x = multiply(x, x)
		}
	}
	return result
}

func squareRoot(x number) number {
	root := inexact(math.Sqrt(x.f))
	if whole, ok := root.toExact(); ok && x.exact && whole.i*whole.i == x.i {
		return whole
	}
	return root
}

func compareNumbers(a args, i int) int {
	switch x, y := a.number(i), a.number(i+1); {
	case x.exact && y.exact:
		return cmp.Compare(x.i, y.i)
	case math.IsNaN(x.f) || math.IsNaN(y.f):
		return unordered
	default:
		return cmp.Compare(x.f, y.f)
	}
}

// fold returns a procedure like + or -, which with one argument starts from unit.
func fold(name symbol, least int, unit int64, op func(x, y number) number) primitive {
	return primitive{name, least, many, func(a args) heap.Ref {
		result, i := exact(unit), 0
		if a.n > 1 {
			result, i = a.number(0), 1
		}
		for ; i < a.n; i++ {
			result = op(result, a.number(i))
		}
		return result.build(a.Interpreter)
	}}
}

func unary(name symbol, op func(number) number) primitive {
	return primitive{name, 1, 1, func(a args) heap.Ref { return op(a.number(0)).build(a.Interpreter) }}
}

func onFloats(name symbol, op func(float64) float64) primitive {
	return unary(name, func(x number) number { return inexact(op(x.f)) })
}

func rounding(name symbol, op func(float64) float64) primitive {
	return unary(name, func(x number) number {
		if x.exact {
			return x
		}
		return inexact(op(x.f))
	})
}

func onIntegers(name symbol, op func(x, y int64) int64) primitive {
	return primitive{name, 2, 2, func(a args) heap.Ref {
		result := exact(op(a.integer(0), a.integer(1)))
		result.exact = a.number(0).exact && a.number(1).exact
		return result.build(a.Interpreter)
	}}
}

func numberPrimitives() []primitive {
	return append(comparisons("%s", compareNumbers), []primitive{
		fold("+", 0, 0, add), fold("-", 1, 0, subtract), fold("*", 0, 1, multiply), fold("/", 1, 1, divide),
		onIntegers("quotient", quotient), onIntegers("modulo", modulo),
		onIntegers("remainder", func(x, y int64) int64 { return x % nonZero(y) }),
		onIntegers("bitwise-and", func(x, y int64) int64 { return x & y }),
		onIntegers("bitwise-ior", func(x, y int64) int64 { return x | y }),
		onIntegers("bitwise-xor", func(x, y int64) int64 { return x ^ y }),
		onIntegers("arithmetic-shift", func(x, y int64) int64 {
			if y < 0 {
				return x >> -max(y, -64)
			}
			return checked(x<<y, x<<y>>y == x).i
		}),
		rounding("floor", math.Floor), rounding("ceiling", math.Ceil), rounding("truncate", math.Trunc), rounding("round", math.RoundToEven),
		onFloats("exp", math.Exp), onFloats("%log", math.Log), onFloats("sin", math.Sin), onFloats("cos", math.Cos),
		onFloats("tan", math.Tan), onFloats("asin", math.Asin), onFloats("acos", math.Acos),
		onFloats("inexact", func(f float64) float64 { return f }), unary("sqrt", squareRoot),
		{"exact", 1, 1, func(a args) heap.Ref { return a.m.NewInt64(a.integer(0)) }},
		{"zero?", 1, 1, func(a args) heap.Ref { return boolean(a.number(0).f == 0) }},
		{"expt", 2, 2, func(a args) heap.Ref { return power(a.number(0), a.number(1)).build(a.Interpreter) }},
		{"atan", 1, 2, func(a args) heap.Ref {
			if a.n == 1 {
				return a.newFloat(math.Atan(a.number(0).f))
			}
			return a.newFloat(math.Atan2(a.number(0).f, a.number(1).f))
		}},
	}...)
}
