package intercept

import (
	"crypto/rand"
	"slices"
	"uuid"

	"flumetail/internal/config"
	"flumetail/internal/event"
)

const uuidBytes = 16

func randomID(cfg *config.UUID) interceptor {
	return func(b *event.Batch, s *scratch) {
		random := slices.Grow(s.decoded[:0], uuidBytes*b.Len())[:uuidBytes*b.Len()]
		rand.Read(random) // once for the batch; it never fails
		for i := range b.Bodies {
			if _, has := b.Get(i, cfg.HeaderName); b.Dropped(i) || has && cfg.PreserveExisting {
				continue
			}
			id := uuid.UUID(random[i*uuidBytes:])
			id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80 // version 4
			s.text, _ = id.AppendText(append(s.text[:0], cfg.Prefix...))
			b.Set(i, cfg.HeaderName, b.Copy(s.text))
		}
		s.decoded = random
	}
}
