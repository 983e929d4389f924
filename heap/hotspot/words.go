package hotspot

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"unicode"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxArgfile is the size of the largest argument file.
const maxArgfile = 4 << 20

// word is one word of a command line. If it is from a file, it has a line.
type word struct {
	text, file string
	line       int
}

func (w word) fail(problem, suggestion string) *FlagError {
	err := &FlagError{Flag: w.text, Problem: problem, Suggestion: suggestion}
	if w.file != "" {
		err.Place = fmt.Sprintf("%s:%d", w.file, w.line)
	}
	return err
}

var (
	// freeText matches the flags whose values may hold spaces and quotes.
	freeText = regexp.MustCompile(`^(@|-D|-Xlog|-javaagent:|-agentpath:|-XX:\w*(Path|File|Error)=)`)
	// pasted matches an argument that is written for a shell: it has a second
	// flag, a value in quotes, or space at its end.
	pasted = regexp.MustCompile(`\s["']?[-@]|^(@|-XX:\w+=)["']|\s$`)
	// assignment matches the start of a line such as export JAVA_OPTS="...".
	assignment = regexp.MustCompile(`^\s*(export\s+|set\s+)?[A-Z_]+=`)
)

// expand splits the arguments into words, and replaces each @file with its own.
func expand(arguments []string) ([]word, *FlagError) {
	var words []word
	for _, argument := range arguments {
		pieces, err := splitArgument(argument)
		if err != nil {
			return nil, err
		}
		for _, w := range pieces {
			if !strings.HasPrefix(w.text, "@") {
				words = append(words, w)
				continue
			}
			text, err := readText(w.text[1:])
			if err != nil {
				return nil, &FlagError{Flag: w.text, Problem: err.Error(), Err: err}
			}
			words = append(words, splitFile(w.text[1:], text)...)
		}
	}
	return words, nil
}

func splitArgument(argument string) ([]word, *FlagError) {
	if freeText.MatchString(argument) && !pasted.MatchString(argument) {
		return []word{{text: argument}}, nil
	}
	value := assignment.ReplaceAllString(argument, "")
	words, err := splitOptions(value)
	if value != argument && len(words) == 1 {
		return splitOptions(words[0].text) // those quotes were the shell's
	}
	return words, err
}

// splitOptions splits as the JVM does JAVA_TOOL_OPTIONS: at white space, with
// either quote grouping, even in mid-word, and with no escapes.
func splitOptions(text string) ([]word, *FlagError) {
	var words []word
	var current strings.Builder
	var quote rune
	for _, c := range text + " " {
		switch {
		case c == quote && quote != 0:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote != 0 || !unicode.IsSpace(c):
			current.WriteRune(c)
		case current.Len() > 0:
			words = append(words, word{text: current.String()})
			current.Reset()
		}
	}
	if quote != 0 {
		return nil, word{text: text}.fail(fmt.Sprintf("Unmatched quote; add the closing %c", quote), "")
	}
	return words, nil
}

func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, encoding.BOMOverride(transform.Nop)), maxArgfile+1))
	if len(text) > maxArgfile {
		return "", fmt.Errorf("the file is over the limit of %d bytes; is it really a list of flags?", maxArgfile)
	}
	return string(text), err
}

// splitFile splits as the launcher does an argument file. Beyond splitOptions
// that has comments and, inside quotes, escapes and continued lines. An open
// quote ends with its line.
func splitFile(name, text string) []word {
	var words []word
	var current strings.Builder
	var quote rune
	var escaped, continued bool
	start := 0
	end := func() {
		if current.Len() > 0 {
			words = append(words, word{current.String(), name, start})
			current.Reset()
		}
	}
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		if continued {
			if line = strings.TrimLeftFunc(line, unicode.IsSpace); line == "" {
				continue
			}
		}
		for _, c := range line {
			if current.Len() == 0 {
				start = i + 1
			}
			if quote == 0 && c == '#' {
				break
			}
			switch {
			case escaped:
				escaped = false
				current.WriteRune(unescape(c))
			case quote != 0 && c == '\\':
				escaped = true
			case quote != 0 && c == quote:
				quote = 0
			case quote == 0 && (c == '"' || c == '\''):
				quote = c
			case quote == 0 && unicode.IsSpace(c):
				end()
			default:
				current.WriteRune(c)
			}
		}
		if continued, escaped = escaped, false; !continued {
			quote = 0
			end()
		}
	}
	end()
	return words
}

func unescape(c rune) rune {
	if i := strings.IndexRune("nrtf", c); i >= 0 {
		return rune("\n\r\t\f"[i])
	}
	return c
}
