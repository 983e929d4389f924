package perfdata

import "encoding/binary"

// A file is a header and then entries, each with a name and a value.
const (
	magic       = "\xCA\xFE\xC0\xC0"
	headerBytes = 32
	entryHeader = 20
)

type unit byte

const (
	inNone unit = 1 + iota
	inBytes
	inTicks
	inEvents
	inString
	inHertz
)

type variability byte

const (
	constant variability = 1 + iota
	monotonic
	variable
)

var order = binary.LittleEndian

// layout is the contents of a file. Its entries never move.
type layout struct {
	data    []byte
	entries uint32
	// refresh holds a function for each value that changes.
	refresh []func()
}

// add appends an entry with room for a value, and returns where that is.
func (l *layout) add(name string, kind byte, u unit, v variability, room int) int {
	if l.data == nil {
		const littleEndian, major, minor, ready = 1, 2, 0, 1
		l.data = make([]byte, headerBytes)
		copy(l.data, append([]byte(magic), littleEndian, major, minor, ready))
		order.PutUint64(l.data[16:], 1)
		order.PutUint32(l.data[24:], headerBytes)
	}
	value := (entryHeader + len(name) + 1 + 7) &^ 7
	entry := make([]byte, (value+room+7)&^7)
	order.PutUint32(entry, uint32(len(entry)))
	order.PutUint32(entry[4:], entryHeader)
	if kind == 'B' {
		order.PutUint32(entry[8:], uint32(room))
	}
	entry[12], entry[14], entry[15] = kind, byte(u), byte(v)
	order.PutUint32(entry[16:], uint32(value))
	copy(entry[entryHeader:], name)

	value += len(l.data)
	l.data, l.entries = append(l.data, entry...), l.entries+1
	order.PutUint32(l.data[8:], uint32(len(l.data)))
	order.PutUint32(l.data[28:], l.entries)
	return value
}

func (l *layout) number(name string, u unit, v variability, read func() int64) {
	at := l.add(name, 'J', u, v, 8)
	l.refresh = append(l.refresh, func() { order.PutUint64(l.data[at:], uint64(read())) })
}

func (l *layout) fixedText(name, text string) {
	at := l.add(name, 'B', inString, constant, len(text)+1)
	copy(l.data[at:], text)
}

func (l *layout) text(name string, read func() string) {
	const room = 80
	at := l.add(name, 'B', inString, variable, room)
	l.refresh = append(l.refresh, func() {
		clear(l.data[at : at+room])
		copy(l.data[at:at+room-1], read())
	})
}
