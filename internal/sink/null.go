package sink

import (
	"log/slog"

	"flumetail/avrorpc"
)

// null discards events.
type null struct {
	stateless
	log         *slog.Logger
	every, seen int64
}

func (n *null) commit(calls []call) error {
	before := n.seen
	for _, c := range calls {
		n.seen += int64(avrorpc.Count(c.events))
	}
	if n.every > 0 && n.seen/n.every > before/n.every {
		n.log.Debug("discarded events", "total", n.seen)
	}
	return nil
}
