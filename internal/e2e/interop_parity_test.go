//go:build interop

package e2e

import (
	"fmt"
	"strings"
	"testing"

	. "flumetail/internal/testkit"
	"flumetail/internal/testkit/flume"
)

// Flume holds a partial batch for the channel's keep-alive.
const shortWait = "a1.channels.c1.keep-alive = 1\na1.channels.c2.keep-alive = 1"

const levels = "DEBUG noise\nDEBUG keep\nINFO card 123456789012 and 210987654321\nERROR boom\nWARN 日志\nno level\n\n"

func TestInteropParity(t *testing.T) {
	versionScenarios{
		"taildir": func(t *testing.T, v flume.Version) {
			v.Compare(t, flume.Scenario{
				Conf: []string{Taildir, shortWait, Under("a1.sources.r1",
					"filegroups = f1 f2", "filegroups.f2 = @DIR/logs/./sub/b[0-9]+", "fileHeader = TRUE", "fileHeaderKey = path",
					"byteOffsetHeader = true", "headers.f1.app.name = shop", "headers.f1.path = hidden by the file header",
					"headers.f2.byteoffset = hides the offset")},
				Prepare: func(h *Host) {
					h.Write("a.log", "plain\ncrlf\r\ntwo\r\r\n\n日志\n\xc8\xd5\xd6\xbe\nmid\rdle\nnul\x00\n "+strings.Repeat("long ", 20000)+"\nunterminated")
					h.Append(".dot.log", Lines("dot", 250))
					h.Append("sub/b12", Lines("sub", 3))
					h.Append("sub/b12.txt", Lines("unmatched", 3))
					h.Append("sub/deeper.log", Lines("unmatched too", 3))
				},
				Events:    9 + 250 + 3,
				Unordered: true,
			})
		},
		"chain_of_interceptors": func(t *testing.T, v flume.Version) {
			v.Compare(t, flume.Scenario{
				Conf: []string{Taildir, shortWait, chain, Under("a1.sources.r1", "fileHeader = true", "headers.f1.site = kept",
					"interceptors = time host site drop level mask tidy", "interceptors.host.type = host",
					"interceptors.tidy.type = remove_header", "interceptors.tidy.withName = file")},
				Prepare:  func(h *Host) { h.Write("a.log", levels) },
				Events:   6,
				Volatile: []string{"timestamp"},
			})
		},
		"replicating": sameRouting(6, 6, "type = replicating", "optional = c2"),
		"multiplexing": sameRouting(5, 3, "type = multiplexing", "header = level",
			"mapping.ERROR = c2", "mapping.WARN = c1 c2", "mapping.INFO = c1", "optional.INFO = c2", "default = c1"),
		"flume_then_flumetail_then_flume": func(t *testing.T, v flume.Version) {
			h := v.NewHost(t, Taildir, shortWait)
			h.Collector.Up()
			ours := NewAgent(t, h.Conf)
			names := []string{"a.log", "a=b&c <d>.log"}
			var want [][]string
			for turn, agent := range []*Agent{h.Agent, ours, h.Agent, ours} {
				names = append(names, fmt.Sprintf("turn%d.log", turn))
				for _, name := range names {
					want = append(want, h.Append(name, Lines(fmt.Sprint(name, " in turn ", turn), 200)))
				}
				agent.Start()
				h.Collector.Await(want...)
				// A later line shows that every file has had its turn, and a repeat its chance.
				want = append(want, h.Append("a.log", Lines(fmt.Sprint("end of turn ", turn), 100)))
				h.Collector.Await(want...)
				agent.Stop()
				h.Collector.ExactlyOnce(want...)
			}
		},
	}.run(t)
}

// sameRouting compares what a selector sends to each of two channels.
func sameRouting(first, second int, selector ...string) func(*testing.T, flume.Version) {
	return func(t *testing.T, v flume.Version) {
		var others []*Collector // behind c2: Flume's, then flumetail's
		v.Compare(t, flume.Scenario{
			Prepare: func(h *Host) {
				others = append(others, NewCollector(t).Up())
				h.Configure(Taildir, shortWait, secondChannel(others[len(others)-1]), chain,
					"a1.sources.r1.interceptors = drop level", Under("a1.sources.r1.selector", selector...))
				h.Write("a.log", levels)
			},
			Drive:  func(*Host) { others[len(others)-1].AwaitCount(second) },
			Events: first,
		})
		// Flume puts a batch's optional events behind its required ones; flumetail keeps the file's order.
		flume.SameEvents(t, flume.ByBody(others[1].Events()), flume.ByBody(others[0].Events()))
	}
}
