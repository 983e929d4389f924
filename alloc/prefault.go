package alloc

import "runtime"

// lookahead is how far ahead of allocation fresh memory is touched.
const lookahead Words = 4 * hugePageBytes / WordBytes

// frontier touches a space's fresh memory just before it is needed, on another
// processor. A first touch can cost more than filling the page, and in a pause
// more than the collection.
type frontier struct {
	touched Address // memory from here on is not resident
}

// advance says that the space has been handed out up to top, and may be up to end.
func (f *frontier) advance(m *Memory, top, end Address) {
	if f.touched = max(f.touched, top); m.huge && f.touched < min(top.Add(lookahead/2), end) {
		f.touch(m, Span{top, min(top.Add(lookahead), end)})
	}
}

func (f *frontier) touch(m *Memory, s Span) {
	if s.Start = max(s.Start, f.touched); s.Start >= s.End || !m.huge || runtime.GOMAXPROCS(0) == 1 {
		return
	}
	f.touched = s.End
	parts := m.parts(s)
	m.touching.Go(func() {
		for _, part := range parts {
			osTouch(wholePages(part))
		}
	})
}

// retreat releases the memory from end on.
func (f *frontier) retreat(m *Memory, end Address) {
	if end < f.touched {
		m.Release(Span{end, Address(Words(f.touched).Ceil(Page))})
		f.touched = end
	}
}
