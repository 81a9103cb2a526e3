// Package bench measures the built flumetail beside Java Flume 1.11, on Linux.
//
//	make bench                                 every comparison
//	make bench ONLY=headline                   the rows that have a goal of their own
//	make bench ONLY=wide                       every other path
//	make bench ONLY=scale                      flumetail alone at great size; needs 25 GB of disk
//	make bench ONLY=one-file,deflate           workloads by name; an unknown name lists them
//	make bench ONLY=tls BENCHFLAGS=-alone      without Flume, for quick tuning
//	make bench BENCHFLAGS=-size=0.02           a fiftieth of the lines and time, as a smoke test
//
// Each contender gets the same configuration and the same files. It starts once, does
// one round to warm up (eight with small requests), and then three measured rounds, of
// which the median counts.
// Speed runs from a round's first arrival to its last. CPU is the whole process's, by the
// scheduler's clock. Memory is the peak resident size. Every line carries a number, and
// a round fails unless the count and a checksum of the numbers that arrive are right.
//
// Results go to .cache/bench. A full-size run of every comparison also rewrites
// docs/performance.svg, and docs/performance.md between its bench markers.
package bench
