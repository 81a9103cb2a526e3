package intercept

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"flumetail/internal/config"
	"flumetail/internal/event"
	"flumetail/internal/javaregex"
	"flumetail/internal/javatime"
)

func compile(ctx context.Context, pattern config.Regex) (*javaregex.Regexp, error) {
	re, err := javaregex.Compile(string(pattern))
	if err != nil {
		return nil, err
	}
	return re.Until(ctx), nil
}

func filter(ctx context.Context, cfg *config.RegexFilter, r reporter) (interceptor, error) {
	re, err := compile(ctx, cfg.Regex)
	if err != nil {
		return nil, err
	}
	return r.eachEvent(func(b *event.Batch, i int, _ *scratch) error {
		found, err := re.Find(b.Bodies[i])
		if err == nil && found == cfg.ExcludeEvents {
			b.Drop(i)
		}
		return err
	}), nil
}

// extraction makes a header of one group.
type extraction struct {
	header  string
	date    *javatime.Parser // nil copies the text
	badDate func(error)
}

func newExtractions(cfg *config.RegexExtractor, re *javaregex.Regexp, r reporter) ([]extraction, error) {
	extractions := make([]extraction, min(len(cfg.Serializers), re.Groups()))
	for i := range extractions {
		x, serializer := &extractions[i], cfg.Serializers[i]
		x.header = serializer.Header
		err := re.CheckGroup(i + 1)
		if err == nil && serializer.DatePattern != "" {
			x.date, err = javatime.Compile(serializer.DatePattern, time.Local)
			dates := reporter{r.log.With("header", x.header, "pattern", serializer.DatePattern), r.counters}
			x.badDate = dates.failure(reasonDate, "cannot read an event's date; it is sent without setting the header")
		}
		if err != nil {
			return nil, err
		}
	}
	return extractions, nil
}

func extractor(ctx context.Context, cfg *config.RegexExtractor, r reporter) (interceptor, error) {
	re, err := compile(ctx, cfg.Regex)
	if err != nil {
		return nil, err
	}
	extractions, err := newExtractions(cfg, re, r)
	if err != nil {
		return nil, err
	}
	return r.eachEvent(func(b *event.Batch, i int, s *scratch) (err error) {
		body := b.Bodies[i]
		if s.spans, err = re.AppendSubmatchIndex(s.spans[:0], body); len(s.spans) == 0 {
			if b.Unrepeatable {
				return nil // better without its headers than lost
			}
			return err
		}
		for n := range extractions {
			if start, end := s.spans[2*n+2], s.spans[2*n+3]; start >= 0 {
				extractions[n].set(b, i, body[start:end], s)
			}
		}
		return nil
	}), nil
}

func (x *extraction) set(b *event.Batch, i int, text []byte, s *scratch) {
	if x.date != nil {
		millis, err := x.date.Parse(text)
		if err != nil {
			x.badDate(err)
			return
		}
		text = s.decimal(b, millis)
	}
	b.Set(i, x.header, text)
}

func searchReplace(ctx context.Context, cfg *config.SearchReplace, r reporter) (interceptor, error) {
	re, err := compile(ctx, cfg.SearchPattern)
	if err != nil {
		return nil, err
	}
	replacer, err := re.Replacer(cfg.ReplaceString)
	if err != nil {
		return nil, err
	}
	var charset encoding.Encoding
	if cfg.Charset != config.UTF8 {
		charset = cfg.Charset.Encoding()
	}
	badText := r.failure(reasonCharset, "dropped an event rather than send it unmasked; check charset")
	replace := r.eachEvent(func(b *event.Batch, i int, s *scratch) error {
		text, decodeErr := transcode(s.decoder, &s.decoded, b.Bodies[i])
		text, replaced, err := replacer.Append(s.text[:0], text)
		s.text = text
		text, encodeErr := transcode(s.encoder, &s.encoded, text)
		if bad := cmp.Or(decodeErr, encodeErr); bad != nil {
			badText(bad)
			b.Drop(i)
		} else if replaced {
			b.Bodies[i] = b.Copy(text)
		}
		return err
	})
	return func(b *event.Batch, s *scratch) {
		s.decoder, s.encoder = transcoders(charset)
		replace(b, s)
	}, nil
}

// transcoders returns nil for UTF-8, whose invalid bytes are to stay as they are.
func transcoders(charset encoding.Encoding) (decoder, encoder transform.Transformer) {
	if charset == nil {
		return nil, nil
	}
	return charset.NewDecoder(), encoding.ReplaceUnsupported(charset.NewEncoder())
}

func transcode(t transform.Transformer, buffer *[]byte, text []byte) (result []byte, err error) {
	if t == nil {
		return text, nil
	}
	*buffer, _, err = transform.Append(t, (*buffer)[:0], text)
	return *buffer, err
}
