package vm

import (
	"github.com/gckit-go/gckit/alloc"
	"github.com/gckit-go/gckit/collector/object"
)

// A loader, its types and their instances keep each other alive through
// ordinary edges, so collectors need to know nothing of unloading:
//
//	instance ---> TypeInfo <---> type object (static fields)
//	               |  ^  |
//	               v  |  +-----> the loader's previous TypeInfo, and so on,
//	              loader         and at last its parent
//
// Programs never get hold of a TypeInfo: the edges to it are hidden slots.
var (
	LoaderType = ownType("Loader", object.Owned, NoTail, "data")
	ClassType  = ownType("Class", object.Owned, SlotTail)
	InfoType   = ownType("TypeInfo", object.Ordinary, SlotTail, "number", "class", "loader", "previous")
)

// The slots of a TypeInfo. The constant pool follows them.
const (
	infoNumber = iota
	InfoClass
	InfoLoader
	infoPrevious
	InfoConstants
)

func ownType(name string, kind object.Kind, tail Tail, slots ...string) *Type {
	t := &Type{Name: name, Slots: slots, Tail: tail, Kind: kind, Sealed: true}
	t.Register()
	return t
}

// Loader is the part of a loader that is outside the heap.
type Loader struct {
	Name   string
	Parent *Loader
	area   *methodArea
	types  map[string]*Type // guarded by the area's table of types
}

// NewLoader allocates a loader. Its parent is a loader or Nil. It may collect.
func (m *Mutator) NewLoader(name string, parent object.Slot) alloc.Address {
	area := m.methodArea()
	l := &Loader{Name: name, area: area}
	if parent != object.Nil {
		l.Parent = m.LoaderAt(parent)
	}
	defer m.TryLeave(m.Enter())
	kept := m.AddCell(parent, 0)
	area.reserve(m, l.bytes())
	done := false
	defer area.refundUnless(&done, l.bytes())
	shape := LoaderType.Shape(0)
	values := make([]object.Slot, shape.Header.AllSlots())
	values[shape.Header.Hidden()] = m.Slot(kept)
	a := m.Create(shape, values)
	area.loaders.Lock()
	defer area.loaders.Unlock()
	area.loaders.Add(a, l)
	area.loaderCount.Add(1)
	done = true
	return a
}

// LoaderAt returns the loader that a slot holds, or fails.
func (m *Mutator) LoaderAt(s object.Slot) *Loader {
	if !s.IsObject() || m.Graph.Header(s.Address()).Type() != LoaderType.ID {
		panic(Failf(ErrWrongType, "a loader is needed; make one with NewLoader"))
	}
	loaders := &m.methodArea().loaders
	loaders.Lock()
	defer loaders.Unlock()
	return *loaders.Find(s.Address())
}

// Find returns the type of this name in the outermost loader that has one.
func (l *Loader) Find(name string) (found *Type) {
	l.area.types.Lock()
	defer l.area.types.Unlock()
	for ; l != nil; l = l.Parent {
		if t := l.types[name]; t != nil {
			found = t
		}
	}
	return found
}

// Define makes t, which has a Loaded, a type of the loader at a. It may collect.
func (m *Mutator) Define(a alloc.Address, t *Type) {
	l, loaded := m.LoaderAt(object.Slot(a)), t.Loaded
	if t.checkLoaded(); t.Err != nil {
		panic(&Failure{t.Err})
	}
	defer m.TryLeave(m.Enter())
	loader := m.AddCell(object.Slot(a), 0)
	loaded.Loader, loaded.Bytes = l, t.metaspaceBytes()
	l.area.reserve(m, loaded.Bytes)
	done := false
	defer l.area.refundUnless(&done, loaded.Bytes)
	class := m.AddCell(object.Slot(m.Create(ClassType.Shape(len(loaded.Statics)), nil)), 0)
	info := m.Create(InfoType.Shape(loaded.Constants), []object.Slot{InfoClass: m.Slot(class), InfoLoader: m.Slot(loader)})
	if m.thread.heap.Config.KeepTypes {
		keeper := &Block{RootSet: RootSet{Slots: []object.Slot{object.Slot(info)}, Kind: RootStatic, Name: t.Name}}
		m.Hold(keeper)
		defer func() {
			if !done {
				keeper.Release()
			}
		}()
	}
	m.link(t, info, m.Object(class), m.Object(loader))
	done = true
}

// link makes a type known. It never collects.
func (m *Mutator) link(t *Type, info, class, loader alloc.Address) {
	g, l := m.Graph, t.Loaded.Loader
	l.area.types.Lock()
	defer l.area.types.Unlock()
	if l.types[t.Name] != nil {
		panic(Failf(ErrBadType, "loader %q has a type called %q already; use FindType, or another loader", l.Name, t.Name))
	}
	if !t.takeNumber() {
		panic(Failf(ErrOutOfMemory, "%s: the process has too many loaded types; drop some loaders", AreaMetaspace))
	}
	t.ID, t.Kind, t.Loaded.Info = LoadedID, object.Owned, info
	t.Header, t.Size = t.Shape(0).Header, t.Shape(0).Size()
	m.Write(info, infoNumber, object.Slot(t.Loaded.Number)|object.IntTag)
	m.Write(info, infoPrevious, *g.Hidden(loader))
	m.Write(class, g.Header(class).Hidden(), object.Slot(info))
	m.Write(loader, g.Header(loader).Hidden(), object.Slot(info))
	if l.types == nil {
		l.types = map[string]*Type{}
	}
	l.types[t.Name] = t
	l.area.types.Add(info, t)
	l.area.defined.Add(1)
}

func (t *Type) checkLoaded() {
	t.checkNames(t.Slots, t.Words, t.Loaded.Statics)
	if n := t.Loaded.Constants; n < 0 || n > MaxLen-InfoConstants || t.Loaded.Metadata < 0 {
		t.Err = Failf(ErrBadSize, "%q has %d constants and %d bytes of metadata; give from 0 to %d constants, and no negative size",
			t.Name, n, t.Loaded.Metadata, MaxLen-InfoConstants).Err
	}
}

// InfoOf returns the address of the TypeInfo of a loader's type, or fails.
func (m *Mutator) InfoOf(t *Type) alloc.Address {
	h := m.Heap()
	switch {
	case t == nil || t.Loaded == nil || t.Loaded.Loader == nil:
		panic(Failf(ErrBadType, "only a loader's type has a type object, a loader and constants; define one with DefineType"))
	case t.Loaded.Loader.area.heap != h:
		panic(Failf(ErrWrongHeap, "%q was defined by a loader of another heap; define it in this one too", t.Name))
	case t.Loaded.Info == 0:
		panic(Failf(ErrReleased, "%q has been unloaded; hold its loader, its type object or an instance while you use it", t.Name))
	}
	m.KeepAlive(object.Slot(t.Loaded.Info))
	return t.Loaded.Info
}

// CreateLoaded is Create for an instance of a loader's type.
func (m *Mutator) CreateLoaded(t *Type, s object.Shape, values []object.Slot) alloc.Address {
	m.PushSlowly(object.Slot(m.InfoOf(t)))
	// If this fails, the program's deferred calls must not find the TypeInfo.
	defer func() { m.Operands = m.Operands[:len(m.Operands)-1] }()
	a := m.Create(s, values)
	m.Write(a, s.Header.Hidden(), object.Slot(t.Loaded.Info))
	return a
}
