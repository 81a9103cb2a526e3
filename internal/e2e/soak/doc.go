// Package soak runs flumetail for minutes under random faults, on Linux: make soak MINUTES=30.
//
// Four writers log 1,000 lines a second between them, rotated by the real logrotate in
// four modes. Two agents tail the files and balance over two real Flume collectors with
// file channels. Collectors are killed, connections stall or are cut, configurations are
// reloaded, and the state volume fills. One agent is also killed every few seconds. The
// other lives throughout, to show that memory, goroutines, descriptors and state stay flat.
//
// Every line must arrive whole from each agent. Collectors stamp each receipt with a time
// and a UUID, which tells an agent's repeat from a file channel's own replay. An agent may
// repeat a line only if it was in flight during a fault, or was acknowledged in the last
// second before a kill, or while the state could not be saved.
package soak
