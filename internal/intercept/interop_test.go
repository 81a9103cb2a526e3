//go:build interop

package intercept

import (
	"strings"
	"testing"

	"flumetail/internal/testkit"
	"flumetail/internal/testkit/flume"
)

const everyInterceptor = `
 = given replaced gone one two tmp1 tmp12 time early ip name site other file keep skip parts day mask latin copy list id
.time.type = timestamp
.early.type = org.apache.flume.interceptor.TimestampInterceptor$Builder
.early.headerName = given
.early.preserveExisting = true
.ip.type = host
.name.type = HOST
.name.useIP = false
.name.hostHeader = name
.site.type = static
.other.type = static
.other.key = given
.other.value = not used
.file.type = static
.file.key = replaced
.file.value = new
.file.preserveExisting = false
.keep.type = regex_filter
.keep.regex = (?i)info|warn|debug|\\p{IsHan}
.skip.type = regex_filter
.skip.regex = ^DEBUG(?! keep)
.skip.excludeEvents = true
.parts.type = regex_extractor
.parts.regex = ^(\\p{Upper}+) (\\S*) ?(.*)
.parts.serializers = level word
.parts.serializers.level.name = level
.parts.serializers.word.name = word
.parts.serializers.word.type = org.apache.flume.interceptor.RegexExtractorInterceptorPassThroughSerializer
.day.type = regex_extractor
.day.regex = (\\d{4}-\\d\\d-\\d\\d \\d\\d:\\d\\d)
.day.serializers = s extra
.day.serializers.s.name = millis
.day.serializers.s.type = org.apache.flume.interceptor.RegexExtractorInterceptorMillisSerializer
.day.serializers.s.pattern = yyyy-MM-dd HH:mm
.day.serializers.extra.name = extra
.mask.type = search_replace
.mask.searchPattern = (?<!\\d)(\\d{4})\\d{8}
.mask.replaceString = $1\\$xxx
.latin.type = search_replace
.latin.searchPattern = \\xC3\\xA9
.latin.charset = ISO-8859-1
.copy.type = remove_header
.copy.withName = gone
.list.type = remove_header
.list.fromList = one , two
.list.matching = tmp\\d
.id.type = org.apache.flume.sink.solr.morphline.UUIDInterceptor$Builder
.id.prefix = p-`

func TestInteropSameEventsAsFlume(t *testing.T) {
	t.Setenv("JAVA_TOOL_OPTIONS", "-Dfile.encoding=UTF-8") // regex_filter decodes with it
	conf := []string{
		strings.ReplaceAll(everyInterceptor, "\n", "\na1.sources.r1.interceptors"),
		"a1.sources.r1.type = exec", "a1.sources.r1.command = cat @DIR/logs/in.log", "a1.channels.c1.keep-alive = 1",
	}
	for _, header := range []string{"given", "replaced", "gone", "one", "two", "tmp1", "tmp12"} {
		conf = append(conf, testkit.Under("a1.sources.r1.interceptors."+header, "type = static", "key = "+header, "value = old"))
	}
	lines := []string{
		"INFO started 2024-02-29 23:59", "DEBUG noise", "DEBUG keep this", "TRACE other", "",
		"WARN card 4111222233334444 and 411122223333", "info café", "ERROR 中文 😀", "INFO ",
	}
	flume.Each(t, func(t *testing.T, v flume.Version) {
		v.Compare(t, flume.Scenario{
			Conf:     conf,
			Prepare:  func(h *testkit.Host) { h.Append("in.log", lines) },
			Events:   6,
			Volatile: []string{"timestamp", "id"},
		})
	})
}
