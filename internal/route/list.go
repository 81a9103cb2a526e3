package route

// list is a doubly linked list whose links are fields of its items, so that an
// item joins and leaves it in constant time and without allocating.
type list[T any] struct{ first, last *link[T] }

type link[T any] struct {
	prev, next *link[T]
	item       *T // nil while the link is in no list
}

func (l *link[T]) get() *T {
	if l == nil {
		return nil
	}
	return l.item
}

func (l *list[T]) front() *T { return l.first.get() }

func (l *list[T]) empty() bool { return l.first == nil }

// insert puts an item before another, or last if before is nil.
func (l *list[T]) insert(at *link[T], item *T, before *link[T]) {
	*at = link[T]{next: before, item: item}
	if before == nil {
		at.prev, l.last = l.last, at
	} else {
		at.prev, before.prev = before.prev, at
	}
	if at.prev == nil {
		l.first = at
	} else {
		at.prev.next = at
	}
}

// set puts an item last or takes it out, unless that is so already.
func (l *list[T]) set(at *link[T], item *T, member bool) {
	if !member {
		l.remove(at)
	} else if at.item == nil {
		l.insert(at, item, nil)
	}
}

func (l *list[T]) remove(at *link[T]) {
	if at.item == nil {
		return
	}
	if at.prev == nil {
		l.first = at.next
	} else {
		at.prev.next = at.next
	}
	if at.next == nil {
		l.last = at.prev
	} else {
		at.next.prev = at.prev
	}
	*at = link[T]{}
}

// spares keeps some finished values for reuse. Whoever takes one resets it.
type spares[T any] []*T

const maxSpares = 256

func (s *spares[T]) take() *T {
	last := len(*s) - 1
	if last < 0 {
		return new(T)
	}
	value := (*s)[last]
	*s = (*s)[:last]
	return value
}

func (s *spares[T]) give(value *T) {
	if len(*s) < maxSpares {
		*s = append(*s, value)
	}
}
