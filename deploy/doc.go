// Package deploy holds what an operator installs: the systemd unit, packages,
// alerts and a dashboard. Its tests have the build tag deploy, and need
// systemd-analyze, prometheus and promtool.
package deploy
