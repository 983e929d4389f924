package replay

import (
	"encoding/binary"

	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector/object"
)

// An event is one of these bytes, and then its operands as varints.
const (
	opLayout       = 1 + iota // place, kind, unit, values, slots, length
	opSeek                    // how far the cursor moves
	opStore                   // object, index, value
	opStoreAgain              // index, value: the object is the last store's
	opCopy                    // object, index, count, values
	opRoot                    // object
	opUnroot                  // object
	opHold                    // number: opRoot, whatever the cursor
	opUnhold                  // number
	opWeakRead                // object
	opCollect                 //
	opCollectYoung            //

	// opAllocate plus the place of a layout makes the object after the cursor,
	// and moves the cursor to it. If the layout has bytes, their number follows.
	// Then come the first values.
	opAllocate = 128
)

const (
	layoutPlaces   = 256 - opAllocate
	maxFirstValues = 64
	maxCopy        = 256
	maxVarint      = 8 // bytes
	// maxEvent is more than the bytes of any event.
	maxEvent = (5 + maxCopy) * maxVarint

	// The low bits of a value say what the rest are. With neither, the rest are
	// 0 for nil, or one more than the number of an immediate.
	objectTag = 1
	intTag    = 2
)

// number names an object in a file. They start at 1.
type number = uint32

// encoder turns events into bytes. In the slots that it is given, an object is
// its number and not its address.
type encoder struct {
	bytes          []byte
	cursor, target number
	layouts        [layoutPlaces]layout
	defined        [layoutPlaces]bool

	// Roots matter only where a replay may collect, so changes are counted here
	// and only what they come to is written.
	roots   []rootCount
	changed []number
}

type rootCount struct {
	count            int32
	written, changed bool
}

func (e *encoder) put(op byte, operands ...uint64) {
	e.bytes = append(e.bytes, op)
	for _, x := range operands {
		e.bytes = binary.AppendUvarint(e.bytes, x)
	}
}

func zigzag(x int64) uint64 { return uint64(x<<1 ^ x>>63) }

func unzigzag(x uint64) int64 { return int64(x>>1) ^ -int64(x&1) }

// relative makes the objects that were allocated lately take one byte.
func (e *encoder) relative(n number) uint64 { return zigzag(int64(e.cursor) - int64(n)) }

func (e *encoder) value(s object.Slot) uint64 {
	switch {
	case s == object.Nil:
		return 0
	case s.IsObject():
		return e.relative(number(s))<<1 | objectTag
	case s >= object.IntTag:
		return zigzag(int64(int32(s<<1)>>1))<<2 | intTag
	}
	return uint64(s-object.Slot(alloc.MaxAddress)+1) << 2
}

func (e *encoder) putValues(values []object.Slot) {
	for _, s := range values {
		e.bytes = binary.AppendUvarint(e.bytes, e.value(s))
	}
}

// allocate writes an allocation. The roots must have been written.
func (e *encoder) allocate(n number, l layout, values []object.Slot) {
	length := l.length
	if l.values = uint8(len(values)); l.unit == rawBytes {
		l.length = 0 // strings come in too many lengths for each to have a layout
	}
	hash := (l.slots*31+l.length)*0x9E3779B1 + (uint32(l.kind)<<16|uint32(l.unit)<<8|uint32(l.values))*0x85EBCA6B
	place := hash >> 24 % layoutPlaces
	if !e.defined[place] || e.layouts[place] != l {
		e.defined[place], e.layouts[place] = true, l
		e.put(opLayout, uint64(place), uint64(l.kind), uint64(l.unit), uint64(l.values), uint64(l.slots), uint64(l.length))
	}
	if n != e.cursor+1 {
		e.put(opSeek, e.relative(n-1))
		e.cursor = n - 1
	}
	if e.put(opAllocate + byte(place)); l.unit == rawBytes {
		e.bytes = binary.AppendUvarint(e.bytes, uint64(length))
	}
	e.putValues(values)
	e.cursor = n
	for int(n) >= len(e.roots) {
		e.roots = append(e.roots, rootCount{})
	}
}

// store writes a store of up to maxCopy values, from slot i on.
func (e *encoder) store(n number, i int, values ...object.Slot) {
	switch {
	case len(values) != 1:
		e.put(opCopy, e.relative(n), uint64(i), uint64(len(values)))
	case n == e.target:
		e.put(opStoreAgain, uint64(i))
	default:
		e.put(opStore, e.relative(n), uint64(i))
		e.target = n
	}
	e.putValues(values)
}

// countRoots says that an object has more roots, or fewer.
func (e *encoder) countRoots(n number, more int32) {
	r := &e.roots[n]
	if r.count += more; !r.changed {
		r.changed = true
		e.changed = append(e.changed, n)
	}
}

// writeRoots brings the file's roots up to date. It calls rooting, unless that
// is nil, before it makes an object a root.
func (e *encoder) writeRoots(rooting func(number)) {
	for _, n := range e.changed {
		r := &e.roots[n]
		switch rooted := r.count > 0; {
		case rooted && !r.written:
			if rooting != nil {
				rooting(n)
			}
			e.put(opRoot, e.relative(n))
		case !rooted && r.written:
			e.put(opUnroot, e.relative(n))
		}
		r.written, r.changed = r.count > 0, false
	}
	e.changed = e.changed[:0]
}
