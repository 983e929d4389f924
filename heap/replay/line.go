package replay

import (
	"bufio"
	"bytes"
	"errors"
	"strconv"
	"strings"
)

// line is one operation of a text trace: a character, and then fields in any
// order, each a letter and a number.
type line struct {
	op      byte
	present uint64
	fields  [64]uint64
}

// required holds the fields that each operation needs.
var required = [256]string{'a': "TOSN", '+': "TO", '-': "TO", 'w': "TP#O", 'c': "TCO", 'r': "T", 's': "T"}

// fieldIndex numbers '#' and the capital letters.
func fieldIndex(letter byte) byte { return letter - '#' }

func (l *line) has(letter byte) bool { return l.present&(1<<fieldIndex(letter)) != 0 }

func (l *line) field(letter byte) uint64 {
	if !l.has(letter) {
		return 0
	}
	return l.fields[fieldIndex(letter)]
}

// parse reads a line. A blank one has no operation.
func (l *line) parse(text []byte) error {
	l.op, l.present = 0, 0
	for word := range bytes.FieldsSeq(text) {
		if l.op != 0 {
			if err := l.parseField(word); err != nil {
				return err
			}
		} else if l.op = word[0]; len(word) > 1 || required[l.op] == "" {
			return problem(ErrMalformed, "%.20q is not an operation; a GarCoSim trace has a, +, -, w, c, r and s", word)
		}
	}
	for _, letter := range []byte(required[l.op]) {
		if !l.has(letter) {
			return l.lacks(string(letter))
		}
	}
	switch {
	case l.op == 'c' && !l.has('F') && !l.has('I'):
		return l.lacks("F or I")
	case (l.op == 'r' || l.op == 's') && !l.has('O') && !l.has('P') && !l.has('C'):
		return l.lacks("O, P or C")
	}
	return nil
}

func (l *line) lacks(field string) error {
	return problem(ErrMalformed, "this %q has no field %s; add it, or check that the line was not cut short", l.op, field)
}

func (l *line) parseField(word []byte) error {
	letter := word[0]
	value, err := strconv.ParseUint(string(word[1:]), 10, 64)
	switch {
	case letter != '#' && (letter < 'A' || letter > 'Z'), errors.Is(err, strconv.ErrSyntax):
		return problem(ErrMalformed, "%.20q is not a field; write a capital letter or # and a whole number, as in %s",
			word, strings.Join(strings.Split(required[l.op], ""), "1 ")+"1")
	case err != nil:
		return problem(ErrTooLarge, "%.30q does not fit 64 bits; use a smaller number", word)
	case l.has(letter):
		return problem(ErrMalformed, "field %c comes twice; give it once, and start each operation on a new line", letter)
	}
	l.present |= 1 << fieldIndex(letter)
	l.fields[fieldIndex(letter)] = value
	return nil
}

// splitLines is [bufio.ScanLines] with a lone CR as a third line ending.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if i := bytes.IndexAny(data, "\r\n"); i >= 0 && i+1 < len(data) && data[i] == '\r' && data[i+1] != '\n' {
		return i + 1, data[:i], nil
	}
	return bufio.ScanLines(data, atEOF)
}
