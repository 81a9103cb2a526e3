// Package modeltest holds the state-machine test of the guarantees. It runs the
// real tailer, router and spool on real files, with a simulated clock and collector.
package modeltest
