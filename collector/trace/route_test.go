package trace

import (
	"sync/atomic"
	"testing"

	"github.com/gckit-go/gckit/alloc"
)

func TestWorkerFinishesWithoutTheHelperThatItRoutesTo(t *testing.T) {
	tracer := &Tracer{size: 2, plan: Plan{Marks: make(alloc.Bitmap, 2*stripe/alloc.BitmapCell)}}
	objects := alloc.Span{Start: stripe, End: stripe + 100}
	tracer.plan.Marks.Set(objects)
	w := &worker{Tracer: tracer, shared: true, router: router{home: 1 - homeOf(item(stripe), 2)}}
	for a := objects.Start; a < objects.End; a++ {
		w.far.push(item(a))
	}
	c := &crew{busy: 1, mail: make([]atomic.Pointer[packet], 2)}
	c.wakeup.L = &c.mu
	c.hungry.Add(1) // the helper is idle, and never gets a processor
	for rounds, more := 0, true; more; rounds, more = rounds+1, c.take(w, true) {
		if c.work(w); rounds > 1000 {
			t.Fatal("the same objects are still going round")
		}
	}
}
