package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "flumetail/internal/testkit"
)

// Configurations and command lines of the kinds that Flume's forks and their users publish.
func TestFieldConfigurations(t *testing.T) {
	const forkClass = "a1.sources.r1.type = org.apache.flume.source.taildir.TaildirSource"
	scenarios{
		"windows_fork": func(t *testing.T) {
			h := NewHost(t)
			escaped := func(path string) string { return strings.ReplaceAll(path, `\`, `\\`) }
			h.ConfigureExactly(strings.ReplaceAll(`agent.sources = r1
agent.channels = c1
agent.sinks = k1
agent.sources.r1.type = org.apache.flume.source.wintaildir.TaildirSource
agent.sources.r1.channels = c1
agent.sources.r1.positionFile = `+escaped(filepath.Join(h.Dir, "position.json"))+`
agent.sources.r1.filegroups = f1
agent.sources.r1.filegroups.f1 = `+escaped(h.Path(".*"))+`\.txt
agent.channels.c1.type = memory
agent.channels.c1.capacity = 20000000
agent.sinks.k1.type = file_roll
agent.sinks.k1.channel = c1
agent.sinks.k1.sink.directory = `+escaped(h.Dir)+`
agent.sinks.k1.sink.useFileSuffix = true
agent.sinks.k1.sink.fileSuffix = .log
`, "\n", "\r\n"))
			h.Line = []string{"agent", "-conf", h.Dir, "-conf-file", h.Conf, "-name", "agent", "-property", "flume.root.logger=INFO,console"}
			h.Write("a.txt", "sent by the fork\r\n")
			position := fmt.Appendf(nil, `[{"inode":%d,"pos":%d,"file":%q}]`, Inode(t, h.Path("a.txt")), len(h.Read("a.txt")), h.Path("a.txt"))
			Must(t, os.WriteFile(filepath.Join(h.Dir, "position.json"), position, 0o644))
			h.Write("a.txt", "one\r\ntwo\r\n")
			h.Write("a.csv", "unmatched\r\n")
			h.Start()
			awaitRolled(h, filepath.Join(h.Dir, "[0-9]*-*[0-9]"), "one\ntwo\n")
			want := Position{Inode: Inode(t, h.Path("a.txt")), Pos: int64(len(h.Read("a.txt"))), File: h.Path("a.txt")}
			h.WaitFor("a position that the fork can take back", func() bool {
				positions, _ := h.Positions()
				return len(positions) == 1 && positions[0] == want
			})
		},
		"recursive_fork": func(t *testing.T) {
			h, top := started(t, forkClass,
				Under("a1.sources.r1", "recursiveDirectorySearch = true", "yarnApplicationHeader = true", "yarnContainerHeader = true"))
			h.Append(".hidden/b.log", Lines("hidden", 1))
			inOrder(t, h, top, h.Append("application_17_0001/container_17_0001_01_000002/stdout.log", Lines("deep", 1)))
			events := h.Collector.Events()
			if id, ok := events[0].Headers["yarn_application_id"]; !ok || id != "" {
				t.Errorf("headers outside YARN's folders %v", events[0].Headers)
			}
			got := events[len(top)].Headers
			if got["yarn_application_id"] != "application_17_0001" || got["yarn_container_id"] != "container_17_0001_01_000002" {
				t.Errorf("headers %v", got)
			}
		},
		"backport": func(t *testing.T) {
			h := NewHost(t)
			h.ConfigureExactly(`# 定义各个组件
a1.sources = r1
a1.channels = c1
a1.sinks = k1
# 监控目录
a1.sources.r1.type = com.example.flume.source.taildir.TaildirSource
a1.sources.r1.channels = c1
a1.sources.r1.positionFile = @DIR/state/taildir_position.json
a1.sources.r1.filegroups = f1
a1.sources.r1.filegroups.f1 = @DIR/logs/.*log
a1.sources.r1.headers.f1.headerKey1 = value1
a1.sources.r1.fileHeader = true
# 文件通道
a1.channels.c1.type = file
a1.channels.c1.checkpointDir = @DIR/channel/checkpoint
a1.channels.c1.dataDirs = @DIR/channel/data
a1.sinks.k1.type = file_roll
a1.sinks.k1.channel = c1
a1.sinks.k1.sink.directory = @DIR
a1.sinks.k1.sink.rollInterval = 0
`)
			h.Line = []string{"agent", "–conf", ".", "--conf-file", "agent.conf", "--name", "a1", "-Dflume.root.logger=INFO,console"}
			h.Start()
			rolled := filepath.Join(h.Dir, "[0-9]*-1")
			h.WaitFor("file_roll's empty file", func() bool { files, _ := filepath.Glob(rolled); return len(files) == 1 })
			awaitRolled(h, rolled, Text(h.Append("a.log", Lines("日志", 300))))
			h.Stop()
		},
		"two_hops": func(t *testing.T) {
			port := FreePort(t)
			second := NewHost(t, Under("a1.sources.r1", "type = avro", "bind = 127.0.0.1", fmt.Sprint("port = ", port)))
			second.Run()
			h := NewHost(t, fmt.Sprint("a1.sinks.k1.port = ", port), "a1.sinks.k1.batch-size=5",
				Under("a1.sources.r1", "type = TAILDIR", "channels.skipToEnd = True", "positionFile = ./taildir_position.json",
					"filegroups = f1", "filegroups.f1 = @DIR/logs/ac.log.*", "fileHeader = true"))
			h.Args = []string{"-Dflume.root.logger=INFO,console"}
			old := h.Append("ac.log", Lines("not skipped", 52))
			h.Start()
			second.Collector.Await(old)
			h.Rename("ac.log", "ac.log.1")
			next := h.Append("ac.log", Lines("next", 52))
			second.Collector.Await(next)
			finish(t, h)
			stopAfter(t, second, old, next)
			if !Exists(filepath.Join(h.Dir, "taildir_position.json")) || !strings.Contains(h.Log(), "channels.skipToEnd") {
				t.Fatal("no position file in the working directory, or no warning about the misplaced key")
			}
		},
		"rename_fork": func(t *testing.T) {
			h, sent := started(t, forkClass, rotatedNamesMatch, "a1.sources.r1.inodeOnly = true")
			h.Rename("a.log", "a.log.2024-05-01")
			inOrder(t, h, sent, h.Append("a.log", Lines("next", 100)))
		},
		"multiline_fork": func(t *testing.T) {
			h := NewHost(t, Taildir, forkClass, Under("a1.sources.r1", "multiline = true", `multilinePattern = ^\\d{4}-\\d\\d-\\d\\d`,
				"multilinePatternBelong = previous", "multilineMatched = false", "multilineEventTimeoutSeconds = 1",
				"multilineMaxBytes = 10485760", "multilineMaxLines = 3"))
			records := []string{
				"2024-05-01 INFO ready\n",
				"2024-05-01 ERROR boom\n\tat a\n\tat b\n", "\tat c\n", // cut by multilineMaxLines
				"2024-05-02 ERROR last\n\tat d\n", // ended by the timeout
			}
			h.Write("a.log", strings.Join(records, ""))
			h.Run()
			inOrder(t, h, records)
		},
	}.run(t)
}
