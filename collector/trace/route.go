package trace

import "github.com/gckit-go/gckit/alloc"

const (
	// stripe is the memory whose marks fill a page. Each has a home worker.
	stripe = alloc.BitmapCell * alloc.Address(alloc.Page)
	// letter is how many objects are sent to their home at a time.
	letter = packetItems / 2
	// mostHomes is the largest crew that routes: its boxes grow as its square.
	mostHomes = 32
)

// router sends far objects to the worker whose stripe they are in, so that a
// line of the bitmap stays in one core's cache. Without it, two workers that
// share no cache mark a random graph more slowly than one.
//
// Homes are only a preference. Anyone may mark anything, so a worker with
// nothing else to do takes back what it has not sent, or takes another's mail.
type router struct {
	crew   *crew
	home   int
	boxes  []*packet // by home; they come from the pool when first needed
	exempt int       // objects to mark wherever they are, which ensures progress
}

func homeOf(it item, workers int) int {
	const golden = 0x9E3779B1
	return int(uint64(uint32(alloc.Address(it)/stripe)*golden) * uint64(workers) >> 32)
}

// routing reports whether far objects should go to their homes.
func (w *worker) routing() bool {
	return w.crew != nil && w.shared && !w.moving && w.exempt == 0 && w.size <= mostHomes
}

// route sorts objects by their homes, and returns the worker's own, which are
// good until the next call.
func (w *worker) route(objects []item) []item {
	for len(w.boxes) < w.size {
		w.boxes = append(w.boxes, emptyPacket())
	}
	boxes := w.boxes
	for _, it := range objects {
		boxes[homeOf(it, len(boxes))].push(it)
	}
	for home, box := range boxes {
		if box.n >= letter {
			if boxes[home] = emptyPacket(); !w.crew.post(home, box) {
				w.keep(box)
			}
		}
	}
	own := boxes[w.home]
	n := own.n
	own.n = 0
	return own.items[:n]
}

// keep shelves a packet that was meant for another worker.
func (w *worker) keep(p *packet) {
	w.exempt += int(p.n)
	w.shelved.put(p)
}

// takeBack shelves whatever has not been sent, and reports whether there was any.
func (w *worker) takeBack() bool {
	for _, box := range w.boxes {
		if box.n == 0 {
			spare.Put(box)
		} else {
			w.keep(box)
		}
	}
	clear(w.boxes)
	w.boxes = w.boxes[:0]
	return !w.shelved.empty()
}
