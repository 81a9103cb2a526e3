// Package e2e tests the built program from outside: files and sockets in, Avro RPC out.
// Tests tagged interop put Java Flume at one end or beside it.
package e2e
