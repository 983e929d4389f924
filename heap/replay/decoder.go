package replay

import (
	"encoding/binary"

	"github.com/gckit-go/gckit/internal/vm"
)

// decoder reads events through a window, which is refilled only between them.
// It fails as a mutator's calls do.
type decoder struct {
	source source
	window []byte
	// An event that starts before safe lies within the window. At the end of the
	// file that takes some padding, which starts at safe.
	at, safe int
	event    int   // where the present event starts
	passed   int64 // bytes that have left the window
	ended    bool
}

// fill moves the window on, and reports whether there may be more events.
func (d *decoder) fill() bool {
	if d.ended {
		if d.at > d.safe {
			d.malformed("the last event is incomplete")
		}
		return false
	}
	events, last, err := d.source.next()
	if err != nil {
		panic(&vm.Failure{Err: err})
	}
	d.window = append(d.window[:copy(d.window, d.window[d.at:])], events...)
	d.passed += int64(d.at)
	if d.ended = last; last {
		d.window = append(d.window, make([]byte, maxEvent)...)
	}
	d.at, d.safe = 0, len(d.window)-maxEvent
	return true
}

func (d *decoder) op() byte {
	d.event = d.at
	d.at++
	return d.window[d.event]
}

func (d *decoder) uvarint() uint64 {
	b := d.window[d.at : d.at+3]
	switch {
	case b[0] < 0x80:
		d.at++
		return uint64(b[0])
	case b[1] < 0x80:
		d.at += 2
		return uint64(b[0]&0x7F) | uint64(b[1])<<7
	case b[2] < 0x80:
		d.at += 3
		return uint64(b[0]&0x7F) | uint64(b[1]&0x7F)<<7 | uint64(b[2])<<14
	}
	x, n := binary.Uvarint(d.window[d.at:])
	if n <= 0 {
		d.malformed("a number has more than 64 bits")
	}
	d.at += n
	return x
}

func (d *decoder) below(limit uint32) uint32 {
	x := d.uvarint()
	if x >= uint64(limit) {
		d.fail(problem(ErrTooLarge, "the event has %d where the limit is %d; record the file again", x, limit-1))
	}
	return uint32(x)
}

func (d *decoder) malformed(format string, args ...any) {
	d.fail(problem(ErrMalformed, format+"; record the file again", args...))
}

func (d *decoder) fail(err error) {
	panic(&vm.Failure{Err: &FileError{Offset: fileOffset(d.passed + int64(d.event)), Err: err}})
}
