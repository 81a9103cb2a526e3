package config

import (
	"strings"
	"testing"
)

// These tests hold what configurations in public use are like.

func TestWindowsFork(t *testing.T) {
	cfg, warnings := mustLoad(t, input(t, taildir, "R.type = org.apache.flume.source.wintaildir.TaildirSource",
		`R.filegroups.f1 = E:\\tmp\\.*\.txt`, "C.capacity = 20000000",
		"K.type = file_roll", `K.sink.directory = E:\\out`, "K.sink.useFileSuffix = true", "K.sink.fileSuffix = .log"))
	tail := source[*Taildir](t, cfg)
	equal(t, tail.WindowsFork, true)
	equal(t, tail.Groups, []FileGroup{{Name: "f1", Dir: `E:\tmp`, NamePattern: ".*.txt"}})
	equal(t, cfg.Channels[0].Capacity, 20000000)
	contains(t, warnings, "sink.useFileSuffix: has no effect", "sink.fileSuffix: has no effect")
}

func TestRecursiveAndRenameForks(t *testing.T) {
	cfg, warnings := mustLoad(t, input(t, taildir, "R.recursiveDirectorySearch = true",
		"R.yarnApplicationHeader = true", "R.yarnContainerHeader = true", "R.inodeOnly = true"))
	tail := source[*Taildir](t, cfg)
	equal(t, tail.Recursive && tail.YarnApplicationHeader && tail.YarnContainerHeader, true)
	contains(t, warnings, "inodeOnly: has no effect: renamed files are always followed")
}

func TestBackportWithKeysThatWeLack(t *testing.T) {
	cfg, warnings := mustLoad(t, input(t, "# 配置来源", taildir, "R.type = com.example.flume.TaildirSource", "R.isNeedTopic = true", "R.unit = x",
		"C.type = file", "C.capacity = 100000000", "C.dataDirs = d1, d2", "C.checkpointDir = check"))
	equal(t, source[*Taildir](t, cfg).WindowsFork, false)
	c := cfg.Channels[0]
	equal(t, c.Durable, true)
	equal(t, c.Capacity, 100000000)
	equal(t, c.DataDirs, []string{abs(t, "d1"), abs(t, "d2")})
	contains(t, warnings, "isNeedTopic: has no effect", "unit: has no effect")
}

func TestTwoHops(t *testing.T) {
	cfg, warnings := mustLoad(t, input(t, taildir, "R.channels.skipToEnd = True", "R.positionFile = ./taildir_position.json",
		"K.batch-size=500", "C.transactionCapacity = 100"))
	tail := source[*Taildir](t, cfg)
	equal(t, tail.SkipToEnd, false)
	equal(t, tail.PositionFile, abs(t, "taildir_position.json"))
	equal(t, cfg.Sinks[0].Settings.MaxBatch(), 500)
	contains(t, warnings, "channels.skipToEnd: has no effect: it is not a key of the taildir source; did you mean skipToEnd?")
}

func TestMultilineFork(t *testing.T) {
	cfg := model(t, taildir, "R.multiline = true", `R.multilinePattern = ^\\d{4}`, "R.multilinePatternBelong = previous", "R.multilineMatched = false")
	equal(t, source[*Taildir](t, cfg).Multiline, Multiline{Enabled: true, Pattern: `^\d{4}`, Belong: Previous, MaxBytes: 10485760, MaxLines: 500})
}

func TestOtherAgentsAreNotValidated(t *testing.T) {
	_, warnings := mustLoad(t, input(t, seq, "tier2.sinks = h", "tier2.sinks.h.type = hdfs", "tier2.sinks.h.hdfs.path = ${nothing}"))
	equal(t, warnings, "")
}

func TestStrayLines(t *testing.T) {
	_, warnings := mustLoad(t, input(t, seq, "Name the components", "-----"))
	contains(t, warnings, ":12: this line has no effect", ":13: this line has no effect")
}

func TestMisspeltAndUnlistedComponents(t *testing.T) {
	cfg, warnings := mustLoad(t, input(t, twoSinks, "a1.sinks = k1 k22", "G.sinks = k1 k2", "G.processor.type = failover"))
	equal(t, len(cfg.Sinks), 1)
	equal(t, cfg.Groups, nil)
	contains(t, warnings, "k2 is not listed in a1.sinks", `"k22" has no keys`, "g is not listed in a1.sinkgroups")
}

func TestPriorityKeyWithoutItsPrefix(t *testing.T) {
	cfg, warnings := mustLoad(t, input(t, group, "G.processor.type = failover", "G.processor.k1 = 1", "G.processor.k2 = 10"))
	equal(t, cfg.Groups[0].Sinks, []string{"k1", "k2"})
	contains(t, warnings, "processor.priority.k2: is not set, so it is -2", "did you mean processor.priority.k2?")
}

func TestWildcardsInFolders(t *testing.T) {
	group := source[*Taildir](t, model(t, taildir, "R.filegroups.f1 = logs/*/app.log")).Groups[0]
	equal(t, group.Dir, abs(t, "logs/*"))
}

func TestShellCommandsStayAsTheyAre(t *testing.T) {
	const command = `for f in *.log; do tail -F "${f}" # all; done`
	cfg, warnings := mustLoad(t, input(t, base, "R.type = exec", "R.shell = /bin/sh -c", "R.command = "+command))
	equal(t, source[*Exec](t, cfg).Command, command)
	equal(t, strings.TrimSpace(warnings), "")
}
