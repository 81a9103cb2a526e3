package intercept

import (
	"cmp"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"flumetail/internal/config"
	"flumetail/internal/event"
	"flumetail/internal/javaregex"
	"flumetail/internal/javatime"
)

// filter drops an event that it cannot judge, since it may be there to keep secrets on the host.
func filter(cfg *config.RegexFilter, r reporter) (interceptor, error) {
	re, err := javaregex.Compile(string(cfg.Regex))
	if err != nil {
		return nil, err
	}
	timedOut := r.failure(reasonTimeout, "dropped an event that the filter could not judge; simplify the regex")
	return func(b *event.Batch, _ *scratch) {
		for i, body := range b.Bodies {
			if b.Dropped(i) {
				continue
			}
			found, err := re.Find(body)
			if err != nil {
				timedOut(err)
			}
			if err != nil || found == cfg.ExcludeEvents {
				b.Drop(i)
			}
		}
	}, nil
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

func extractor(cfg *config.RegexExtractor, r reporter) (interceptor, error) {
	re, err := javaregex.Compile(string(cfg.Regex))
	if err != nil {
		return nil, err
	}
	extractions, err := newExtractions(cfg, re, r)
	if err != nil {
		return nil, err
	}
	timedOut := r.failure(reasonTimeout, "sent an event without extracting its headers; simplify the regex")
	return func(b *event.Batch, s *scratch) {
		for i, body := range b.Bodies {
			if b.Dropped(i) {
				continue
			}
			var err error
			if s.spans, err = re.AppendSubmatchIndex(s.spans[:0], body); err != nil {
				timedOut(err)
			}
			if len(s.spans) == 0 {
				continue
			}
			for n := range extractions {
				if start, end := s.spans[2*n+2], s.spans[2*n+3]; start >= 0 {
					extractions[n].set(b, i, body[start:end], s)
				}
			}
		}
	}, nil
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

func searchReplace(cfg *config.SearchReplace, r reporter) (interceptor, error) {
	re, err := javaregex.Compile(string(cfg.SearchPattern))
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
	timedOut := r.failure(reasonTimeout, "dropped an event rather than send it unmasked; simplify the regex")
	badText := r.failure(reasonCharset, "dropped an event rather than send it unmasked; check charset")
	return func(b *event.Batch, s *scratch) {
		decoder, encoder := transcoders(charset)
		for i, body := range b.Bodies {
			if b.Dropped(i) {
				continue
			}
			text, decodeErr := transcode(decoder, &s.decoded, body)
			text, replaced, searchErr := replacer.Append(s.text[:0], text)
			s.text = text
			text, encodeErr := transcode(encoder, &s.encoded, text)
			switch {
			case searchErr != nil:
				timedOut(searchErr)
				b.Drop(i)
			case decodeErr != nil || encodeErr != nil:
				badText(cmp.Or(decodeErr, encodeErr))
				b.Drop(i)
			case replaced:
				b.Bodies[i] = b.Copy(text)
			}
		}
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
