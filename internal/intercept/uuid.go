package intercept

import (
	"crypto/rand"
	"encoding/hex"
	"slices"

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
			s.text = appendUUID(append(s.text[:0], cfg.Prefix...), random[i*uuidBytes:])
			b.Set(i, cfg.HeaderName, b.Copy(s.text))
		}
		s.decoded = random
	}
}

// appendUUID makes random bytes a version 4 UUID, without the string that a library would allocate.
func appendUUID(dst, id []byte) []byte {
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	for _, length := range [...]int{4, 2, 2, 2, 6} {
		dst, id = append(hex.AppendEncode(dst, id[:length]), '-'), id[length:]
	}
	return dst[:len(dst)-1]
}
