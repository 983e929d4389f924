package main

import (
	"fmt"
	"math/rand/v2"

	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/roots"
)

var (
	text     = heap.ByteArray("String")
	page     = heap.ByteArray("Page")
	product  = heap.Record("Product", heap.Slots("name", "price"))
	cartItem = heap.Record("CartItem", heap.Slots("product", "next"))
	session  = heap.Record("Session", heap.Slots("user", "cart", "page", "subscription"))
	listener = heap.Record("PriceListener", heap.Slots("session"))
	eventBus = heap.Record("EventBus", heap.Slots("listeners", "free"))
	table    = heap.Array("Table")

	catalog  = roots.NewStatic("catalog")
	sessions = roots.NewStatic("sessions")
	prices   = roots.NewStatic("prices")
)

// The slots of a Session and of an EventBus.
const (
	sessionCart, sessionPage, sessionSubscription = 1, 2, 3
	busListeners, busFree                         = 0, 1
)

const (
	products     = 2000
	openSessions = 300
)

// shop keeps a few hundred sessions open, each listening for changes of price.
type shop struct{ fixed bool }

func (shop) open(m *heap.Mutator) error {
	all := m.Keep(m.NewArray(table, products))
	for i := range products {
		m.Store(all, i, m.New(product, m.NewString(text, fmt.Sprint("product ", i)), heap.Int(100+i)))
	}
	catalog.Set(m, all)
	sessions.Set(m, m.NewArray(table, openSessions))
	prices.Set(m, m.New(eventBus, m.NewArray(table, 0), heap.Int(0)))
	return nil
}

// serve starts a session in the place of an old one.
func (s shop) serve(m *heap.Mutator, random *rand.Rand) {
	defer m.Leave(m.EnterCall("Shop.serve", 0).Frame)
	fresh := m.Keep(m.New(session, m.NewString(text, fmt.Sprint("user ", random.Int32()))))
	for range random.IntN(8) {
		m.Store(fresh, sessionCart, m.New(cartItem, m.Load(catalog.Get(m), random.IntN(products)), m.Load(fresh, sessionCart)))
	}
	render(m, fresh, random)
	m.Synchronized(prices.Get(m), func(bus heap.Ref) {
		subscribe(m, bus, fresh)
		place := random.IntN(openSessions)
		old := m.Load(sessions.Get(m), place)
		// The leak: a session that ends with an empty cart stays subscribed.
		if !old.IsNil() && (s.fixed || !m.Load(old, sessionCart).IsNil()) {
			unsubscribe(m, bus, old)
		}
		m.Store(sessions.Get(m), place, fresh)
	})
}

// render makes drafts, which are garbage at once, and keeps the last.
func render(m *heap.Mutator, of heap.Ref, random *rand.Rand) {
	for range 8 {
		m.Store(of, sessionPage, m.NewArray(page, 500+random.IntN(1500)))
	}
}

// subscribe takes the first free place on the bus, which grows if there is none.
func subscribe(m *heap.Mutator, bus, who heap.Ref) {
	place, listeners := m.Load(bus, busFree), m.Keep(m.Load(bus, busListeners))
	if n := m.Len(listeners); place.Int() == n {
		grown := m.Keep(m.NewArray(table, 2*n+16))
		m.Copy(grown, 0, listeners, 0, n)
		for i := n; i < m.Len(grown); i++ {
			m.Store(grown, i, heap.Int(i+1)) // a free place holds the index of the next
		}
		m.Store(bus, busListeners, grown)
		listeners = grown
	}
	added := m.New(listener, who)
	m.Store(bus, busFree, m.Load(listeners, place.Int()))
	m.Store(listeners, place.Int(), added)
	m.Store(who, sessionSubscription, place)
}

func unsubscribe(m *heap.Mutator, bus, who heap.Ref) {
	place := m.Load(who, sessionSubscription)
	m.Store(m.Load(bus, busListeners), place.Int(), m.Load(bus, busFree))
	m.Store(bus, busFree, place)
}
