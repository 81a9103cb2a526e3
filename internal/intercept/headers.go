package intercept

import (
	"slices"
	"strconv"
	"time"

	"flumetail/internal/config"
	"flumetail/internal/event"
	"flumetail/internal/javaregex"
)

func setShared(b *event.Batch, key string, value []byte, preserve bool) {
	if preserve {
		b.SetDefault(key, value)
	} else {
		b.SetAll(key, value)
	}
}

func constant(key, text string, preserve bool) interceptor {
	value := []byte(text)
	return func(b *event.Batch, _ *scratch) { setShared(b, key, value, preserve) }
}

func timestamp(cfg *config.Timestamp) interceptor {
	return func(b *event.Batch, s *scratch) {
		setShared(b, cfg.HeaderName, s.decimal(b, time.Now().UnixMilli()), cfg.PreserveExisting)
	}
}

// decimal returns n as text that lives as long as the batch's events.
func (s *scratch) decimal(b *event.Batch, n int64) []byte {
	s.text = strconv.AppendInt(s.text[:0], n, 10)
	return b.Copy(s.text)
}

func removeHeader(cfg *config.RemoveHeader) (interceptor, error) {
	re, err := javaregex.Compile(string(cfg.Matching))
	if err != nil {
		return nil, err
	}
	selected := func(key string) bool {
		return slices.Contains(cfg.Names, key) || cfg.Matching != "" && re.MatchesString(key)
	}
	return func(b *event.Batch, _ *scratch) { b.Remove(selected) }, nil
}
