package config

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"flumetail/internal/charset"
)

// parse sets a single value from its text. An error reads on from the quoted text.
func (k key) parse(text string, into reflect.Value) error {
	switch target := into.Addr().Interface().(type) {
	case *bool:
		if *target = strings.EqualFold(text, "true"); !*target && !strings.EqualFold(text, "false") {
			return errors.New("is not true or false")
		}
		return nil
	case *Charset:
		name, err := charset.Canonical(text)
		if err != nil {
			return errors.New("is not a supported character set, such as UTF-8, UTF-16, ISO-8859-1, windows-1252, GBK or Shift_JIS")
		}
		*target = Charset(name)
		return nil
	case *IPRule:
		return target.parse(text)
	}
	if into.CanInt() {
		return k.parseNumber(strings.TrimSpace(text), into)
	}
	if choices := strings.Fields(k.tag.Get("choices")); len(choices) > 0 {
		word := choiceFor(text)
		at := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, word) })
		if at < 0 {
			return fmt.Errorf("is not one of %s", strings.Join(choices, ", "))
		}
		text = choices[at]
	}
	into.SetString(text)
	return nil
}

// scale returns what a bare number is multiplied by.
func (k key) scale() int64 {
	switch k.tag.Get("unit") {
	case "ms":
		return int64(time.Millisecond)
	case "s":
		return int64(time.Second)
	}
	return 1
}

func (k key) parseNumber(text string, into reflect.Value) error {
	unit, scale := k.tag.Get("unit"), k.scale()
	n, err := strconv.ParseInt(text, 10, 64)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return errors.New("is too large")
	case err == nil:
		n = max(min(n, math.MaxInt64/scale), math.MinInt64/scale) * scale // Long.MAX_VALUE means never
	case scale > 1:
		d, err := time.ParseDuration(strings.ReplaceAll(text, " ", ""))
		if err != nil {
			return fmt.Errorf("is not a whole number of %s, or a time such as 500ms, 30s or 2h", unitName(unit))
		}
		n = int64(d)
	case unit == "bytes":
		if n, err = parseSize(text); err != nil {
			return errors.New("is not a whole number of bytes, or a size such as 64KiB, 16MiB or 2GB")
		}
	default:
		return errors.New("is not a whole number")
	}
	if least, err := strconv.ParseInt(k.tag.Get("min"), 10, 64); err == nil && n < least*scale {
		return errors.New(strings.TrimSpace(fmt.Sprint("is below the minimum of ", least, " ", unitName(unit))))
	}
	if most, err := strconv.ParseInt(k.tag.Get("max"), 10, 64); err == nil && n > most*scale {
		return errors.New(strings.TrimSpace(fmt.Sprint("is above the maximum of ", most, " ", unitName(unit))))
	}
	if into.OverflowInt(n) {
		return errors.New("is too large")
	}
	into.SetInt(n)
	return nil
}

func unitName(unit string) string {
	switch unit {
	case "ms":
		return "milliseconds"
	case "s":
		return "seconds"
	}
	return unit
}

func parseSize(text string) (int64, error) {
	suffix := strings.TrimLeft(text, "0123456789")
	n, err := strconv.ParseInt(text[:len(text)-len(suffix)], 10, 64)
	scale := map[string]int64{
		"b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
		"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
	}[strings.ToLower(strings.TrimSpace(suffix))]
	if err != nil || scale == 0 || n > math.MaxInt64/scale {
		return 0, strconv.ErrSyntax
	}
	return n * scale, nil
}

func (r *IPRule) parse(text string) error {
	parts := strings.SplitN(text, ":", 3)
	if len(parts) == 3 {
		action, by := strings.ToLower(strings.TrimSpace(parts[0])), strings.ToLower(strings.TrimSpace(parts[1]))
		*r = IPRule{Allow: action == "allow", ByName: by == "name", Pattern: strings.TrimSpace(parts[2])}
		if (r.Allow || action == "deny") && (r.ByName || by == "ip") && r.Pattern != "" {
			return nil
		}
	}
	return errors.New("is not a list of rules such as allow:ip:127.*,deny:name:*")
}

// spell returns a boolean's or a word's text.
func spell(v reflect.Value) string {
	if v.Kind() == reflect.Bool {
		return strconv.FormatBool(v.Bool())
	}
	return v.String()
}

// choiceFor returns the short word for a Java class that may stand in its place.
func choiceFor(text string) string {
	switch strings.TrimPrefix(text, flumePackage) {
	case "channel.ReplicatingChannelSelector":
		return "replicating"
	case "channel.MultiplexingChannelSelector":
		return "multiplexing"
	case "channel.LoadBalancingChannelSelector":
		return "load_balancing"
	case "sink.DefaultSinkProcessor", "formatter.output.DefaultPathManager$Builder":
		return "default"
	case "sink.FailoverSinkProcessor":
		return "failover"
	case "sink.LoadBalancingSinkProcessor":
		return "load_balance"
	case "formatter.output.RollTimePathManager$Builder":
		return "rolltime"
	case "serialization.BodyTextEventSerializer$Builder":
		return "text"
	case "serialization.HeaderAndBodyTextEventSerializer$Builder":
		return "header_and_text"
	case "serialization.FlumeEventAvroEventSerializer$Builder":
		return "avro_event"
	case "serialization.LineDeserializer$Builder":
		return "LINE"
	case "serialization.AvroEventDeserializer$Builder":
		return "AVRO"
	case "sink.solr.morphline.BlobDeserializer$Builder":
		return "BLOB"
	case "source.http.JSONHandler":
		return "JSONHandler"
	case "interceptor.RegexExtractorInterceptorPassThroughSerializer":
		return "default"
	case "interceptor.RegexExtractorInterceptorMillisSerializer":
		return "millis"
	}
	return strings.TrimSpace(text)
}
