package config

import (
	"strings"
	"testing"
)

func TestKeysWithNoEffect(t *testing.T) {
	const (
		spooldir = base + "R.type = spooldir\nR.spoolDir = in\n"
		exec     = base + "R.type = exec\nR.command = date\n"
		udp      = base + "R.type = syslogudp\nR.port = 1\n"
		tcp      = base + "R.type = syslogtcp\nR.port = 1\n"
		tls      = seq + "K.ssl = true\n"
	)
	// The last line of each is the one in question.
	for want, cases := range map[string][]string{
		"harmless": {
			taildir + "R.batchSize = 1000", taildir + "R.maxBatchCount = 5", taildir + "R.backoffSleepIncrement = 1",
			taildir + "R.inodeOnly = true", taildir + "R.maxBackoffSleep = 500",
			spooldir + "R.batchSize = 5", spooldir + "R.maxBackoff = 1",
			exec + "R.batchSize = 5", exec + "R.batchTimeout = 5", exec + "R.restartThrottle = 5",
			udp + "R.eventSize = 9000", tcp + "R.eventSize = 9000",
			seq + "R.batchSize = 5", seq + "C.capacity = 5", seq + "C.keep-alive = 5", seq + "C.transactionCapacity = 5",
			seq + "K.compression-level = 1", tls + "K.truststore-type = JKS",
			group + "G.processor.type = load_balance\nG.processor.selector.maxTimeOut = 5",
		},
		"mistake": {
			taildir + "R.bachSize = 5", taildir + "R.fileHeaderKey = path", seq + "K.batchSize = 5",
			udp + "R.maxConnections = 5", tcp + "R.bind = ::1", seq + "K.truststore = t.jks",
			tls + "K.trust-all-certs = true\nK.truststore = t.jks", tls + "K.keystore-password = x",
			tcp + "R.ssl = true\nR.keystore = k\nR.truststore = t", hostTOML + "port = 1",
		},
		"": {taildir + "R.maxBackoffSleep = 499", tcp + "R.eventSize = 2MiB", exec + "R.restart = true\nR.restartThrottle = 5"},
	} {
		for _, text := range cases {
			last := text[strings.LastIndexByte(text, '\n')+1:]
			t.Run(last, func(t *testing.T) {
				_, warnings, err := Load(input(t, text))
				if err != nil {
					t.Fatal(err)
				}
				key := strings.Fields(last)[0]
				got := ""
				for _, w := range warnings {
					if w.NoEffect && strings.HasSuffix(w.Key, key[strings.IndexByte(key, '.')+1:]) {
						got += map[bool]string{true: "harmless", false: "mistake"}[w.Harmless]
					}
				}
				equal(t, got, want)
			})
		}
	}
}

func TestFileRollBatchSizeOnlyRaisesTheLimit(t *testing.T) {
	for size, want := range map[string]int{"100": 10_000, "20000": 20_000} {
		cfg, warnings := mustLoad(t, input(t, seq, "a1.sinks = k2", "a1.sinks.k2.type = file_roll", "a1.sinks.k2.channel = c1",
			"a1.sinks.k2.sink.directory = out", "a1.sinks.k2.sink.batchSize = "+size))
		equal(t, cfg.Sinks[0].Settings.MaxBatch(), want)
		equal(t, strings.Contains(warnings, "sink.batchSize: has no effect"), size == "100")
	}
}
