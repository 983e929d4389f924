package interp

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/gckit-go/gckit/heap"
)

// number is an integer or a float, in Go's hands. It is also syntax.
type number struct {
	exact bool
	i     int64 // if it is exact
	f     float64
}

func exact(i int64) number     { return number{true, i, float64(i)} }
func inexact(f float64) number { return number{f: f} }

// toExact reports false if n is not a whole number of 64 bits.
func (n number) toExact() (number, bool) {
	if n.exact {
		return n, true
	}
	return exact(int64(n.f)), n.f == math.Trunc(n.f) && n.f >= math.MinInt64 && n.f < -math.MinInt64
}

func (in *Interpreter) numberOf(r heap.Ref) (number, bool) {
	switch m := in.m; {
	case r.IsInt():
		return exact(int64(r.Int())), true
	case m.Is(r, floatType):
		return inexact(m.Float(r, 0)), true
	case m.IsInt64(r):
		return exact(m.Int64(r)), true
	}
	return number{}, false
}

func (n number) build(in *Interpreter) heap.Ref {
	if n.exact {
		return in.m.NewInt64(n.i)
	}
	return in.newFloat(n.f)
}

var (
	decimal   = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)
	radixes   = map[string]int{"#b": 2, "#o": 8, "#d": 10, "#x": 16}
	nonFinite = map[string]float64{"+inf.0": math.Inf(1), "-inf.0": math.Inf(-1), "+nan.0": math.NaN()}
)

// parseNumber's error wraps [strconv.ErrRange] for an integer that is too large.
func parseNumber(text string, radix int) (number, error) {
	if r, ok := radixes[text[:min(len(text), 2)]]; ok {
		text, radix = text[2:], r
	}
	i, err := strconv.ParseInt(text, radix, 64)
	if err == nil {
		return exact(i), nil
	}
	if f, ok := nonFinite[text]; ok {
		return inexact(f), nil
	}
	if top, bottom, ok := strings.Cut(text, "/"); ok {
		x, errX := strconv.ParseInt(top, radix, 64)
		y, errY := strconv.ParseInt(bottom, radix, 64)
		if errX == nil && errY == nil && y > 0 {
			return divide(exact(x), exact(y)), nil
		}
	}
	if radix == 10 && strings.ContainsAny(text, ".eE") && decimal.MatchString(text) {
		f, _ := strconv.ParseFloat(text, 64) // too large is infinity
		return inexact(f), nil
	}
	return number{}, err
}

func (n number) format(radix int) string {
	switch size := math.Abs(n.f); {
	case n.exact:
		return strconv.FormatInt(n.i, radix)
	case math.IsNaN(n.f):
		return "+nan.0"
	case math.IsInf(n.f, 0):
		return strconv.FormatFloat(n.f, 'f', 0, 64)[:1] + "inf.0"
	case size >= 1e21 || size < 1e-7 && size != 0:
		return strings.NewReplacer("e+", "e", "e-0", "e-").Replace(strconv.FormatFloat(n.f, 'e', -1, 64))
	case n.f == math.Trunc(n.f):
		return strconv.FormatFloat(n.f, 'f', 1, 64)
	}
	return strconv.FormatFloat(n.f, 'f', -1, 64)
}
