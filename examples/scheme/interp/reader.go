package interp

import (
	"bufio"
	"errors"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	encodings "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxNesting bounds the recursion of the reader and the compiler.
const maxNesting = 10_000

// Program is parsed source. Any number of interpreters may run it at once.
type Program struct{ forms []form }

type form struct {
	syntax syntax
	line   int
}

// Parse reads source to its end. It is UTF-8, unless a byte-order mark says UTF-16.
func Parse(source io.Reader) (Program, error) {
	var p Program
	for r := newReader(transform.NewReader(source, encodings.BOMOverride(transform.Nop))); ; {
		f, err := r.readForm()
		if errors.Is(err, io.EOF) {
			return p, nil
		} else if err != nil {
			return Program{}, err
		}
		p.forms = append(p.forms, f)
	}
}

const (
	endOfInput    = -1
	byteOrderMark = '\uFEFF'
)

var (
	abbreviations = map[rune]symbol{'\'': "quote", '`': "quasiquote", ',': "unquote"}
	closers       = map[rune]rune{'(': ')', '[': ']'}
	escapes       = map[rune]rune{'n': '\n', 't': '\t', 'r': '\r', 'a': '\a', 'b': '\b', '0': 0, '\\': '\\', '"': '"', '|': '|'}
	charNames     = map[string]rune{
		"space": ' ', "newline": '\n', "tab": '\t', "return": '\r', "null": 0,
		"alarm": '\a', "backspace": '\b', "delete": 0x7F, "escape": 0x1B, "page": '\f',
	}
	olderCharNames = map[string]string{"nul": "null", "linefeed": "newline", "rubout": "delete", "altmode": "escape"}
)

type reader struct {
	source   *bufio.Reader
	line     int
	afterCR  bool
	foldCase bool
	depth    int
	ahead    rune
	hasAhead bool
}

func newReader(source io.Reader) *reader {
	return &reader{source: bufio.NewReaderSize(source, 256), line: 1}
}

// peek returns the next character, with every sort of line ending as '\n'.
func (r *reader) peek() rune {
	for !r.hasAhead {
		c, _, err := r.source.ReadRune()
		if errors.Is(err, io.EOF) {
			c = endOfInput
		} else if err != nil {
			panic(failure{err})
		}
		r.ahead, r.hasAhead = c, c != '\n' || !r.afterCR
		if r.afterCR = c == '\r'; r.afterCR {
			r.ahead = '\n'
		}
	}
	return r.ahead
}

func (r *reader) next() rune {
	c := r.peek()
	if r.hasAhead = c == endOfInput; c == '\n' {
		r.line++
	}
	return c
}

func (r *reader) accept(c rune) bool { return r.peek() == c && r.next() == c }

func (r *reader) readForm() (f form, err error) {
	defer catch(&err)
	for r.depth = 0; f.syntax == nil; f.syntax = r.readOrSkip() {
		if r.skipSpace(); r.peek() == endOfInput {
			return f, io.EOF
		}
		f.line = r.line
	}
	return f, nil
}

func isSpace(c rune) bool { return unicode.IsSpace(c) || c == byteOrderMark || c == '\x1A' }

func (r *reader) skipSpace() {
	for isSpace(r.peek()) {
		r.next()
	}
}

func (r *reader) skipLine() {
	for c := r.next(); c != '\n' && c != endOfInput; c = r.next() {
	}
}

func (r *reader) read() syntax {
	for {
		if x := r.readOrSkip(); x != nil {
			return x
		}
	}
}

// readOrSkip reads a datum, or a comment, for which it returns nil.
func (r *reader) readOrSkip() syntax {
	if r.depth++; r.depth > maxNesting {
		panic(fail("line %d: nested more than %d deep", r.line, maxNesting))
	}
	defer func() { r.depth-- }()
	r.skipSpace()
	switch c := r.next(); c {
	case endOfInput:
		panic(fail("line %d: the text ends in the middle of a form", r.line))
	case ';':
		r.skipLine()
		return nil
	case '(', '[':
		return r.readList(closers[c])
	case ')', ']':
		panic(fail("line %d: this %c has nothing to close", r.line, c))
	case '\'', '`', ',':
		if c == ',' && r.accept('@') {
			return listOf(symbol("unquote-splicing"), r.read())
		}
		return listOf(abbreviations[c], r.read())
	case '"':
		return stringLiteral(r.readQuoted(c))
	case '|':
		return symbol(r.readQuoted(c))
	case '#':
		return r.readSharp()
	default:
		return r.atom(string(c) + r.readWord())
	}
}

func (r *reader) readWord() string {
	var word []rune
	for c := r.peek(); c != endOfInput && !isSpace(c) && !strings.ContainsRune("()[]\";'`,", c); c = r.peek() {
		word = append(word, r.next())
	}
	return string(word)
}

func (r *reader) atom(word string) syntax {
	n, err := parseNumber(word, 10)
	switch {
	case err == nil:
		return n
	case errors.Is(err, strconv.ErrRange):
		panic(fail("line %d: %.40s does not fit 64 bits; add a decimal point to make it a float", r.line, word))
	case strings.ContainsFunc(word, func(c rune) bool { return c == utf8.RuneError || unicode.IsControl(c) }):
		panic(fail("line %d: %.40q is not text; save the file as UTF-8", r.line, word))
	case r.foldCase:
		return symbol(strings.ToLower(word))
	}
	return symbol(word)
}

func (r *reader) readList(closer rune) syntax {
	var items []syntax
	line, dot := r.line, -1
	for r.skipSpace(); !r.accept(closer); r.skipSpace() {
		if r.peek() == endOfInput {
			panic(fail("line %d: this list is never closed; add a %c", line, closer))
		}
		bare := r.peek() == '.'
		if x := r.readOrSkip(); bare && x == symbol(".") && dot < 0 {
			dot = len(items)
		} else if x != nil {
			items = append(items, x)
		}
	}
	if dot < 0 {
		return listOf(items...)
	}
	if dot == 0 || dot != len(items)-1 {
		panic(fail("line %d: a dot must come between a list's last two items", line))
	}
	return dotted(items[:dot], items[dot])
}

func (r *reader) readQuoted(quote rune) string {
	var text []rune
	for line := r.line; !r.accept(quote); {
		switch c := r.next(); {
		case c == endOfInput:
			panic(fail("line %d: this %c is never closed", line, quote))
		case c != '\\':
			text = append(text, c)
		case r.accept('x'):
			text = append(text, r.hexChar(r.readWord()))
			r.accept(';')
		case isSpace(r.peek()): // the text goes on after the next line's indentation
			r.skipSpace()
		default:
			escaped, ok := escapes[r.next()]
			if !ok {
				panic(fail(`line %d: unknown escape; write a backslash as \\`, r.line))
			}
			text = append(text, escaped)
		}
	}
	return string(text)
}

// readSharp reads what follows a #.
func (r *reader) readSharp() syntax {
	switch {
	case r.accept('('):
		if l := asList(r.readList(')')); l.tail == nil {
			return &vector{l.items}
		}
		panic(fail("line %d: a vector cannot have a dot", r.line))
	case r.accept('\\'):
		return charLiteral(r.readChar())
	case r.accept(';'):
		r.read()
		return nil
	case r.accept('|'):
		r.skipBlockComment()
		return nil
	}
	switch word := strings.ToLower(r.readWord()); {
	case word == "t" || word == "true" || word == "f" || word == "false":
		return boolLiteral(word[0] == 't')
	case word == "!fold-case" || word == "!no-fold-case":
		r.foldCase = word == "!fold-case"
	case word == "!" || strings.HasPrefix(word, "!/") || word == "lang":
		r.skipLine()
	default:
		n, err := parseNumber("#"+word, 10)
		if err != nil {
			panic(fail("line %d: #%.40s is not Scheme that this interpreter knows", r.line, word))
		}
		return n
	}
	return nil
}

func (r *reader) skipBlockComment() {
	for line, open := r.line, 1; open > 0; {
		switch c := r.next(); {
		case c == endOfInput:
			panic(fail("line %d: this comment is never closed; add |#", line))
		case c == '|' && r.accept('#'):
			open--
		case c == '#' && r.accept('|'):
			open++
		}
	}
}

func (r *reader) readChar() rune {
	first, rest := r.next(), ""
	if unicode.IsLetter(first) {
		rest = r.readWord()
	}
	name := strings.ToLower(string(first) + rest)
	if newer, ok := olderCharNames[name]; ok {
		name = newer
	}
	switch c, named := charNames[name]; {
	case named:
		return c
	case rest == "" && first != endOfInput:
		return first
	case first == 'x':
		return r.hexChar(rest)
	}
	panic(fail(`line %d: #\%.40s is not a character`, r.line, name))
}

func (r *reader) hexChar(digits string) rune {
	code, err := strconv.ParseInt(digits, 16, 32)
	if err != nil || !utf8.ValidRune(rune(code)) {
		panic(fail("line %d: x%.40s is not a character's code", r.line, digits))
	}
	return rune(code)
}
