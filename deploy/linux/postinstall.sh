#!/bin/sh
set -e
# No package owns the state: positions and the spool outlive upgrades and removal.
[ -d /var/lib/flumetail ] || install -d -o flumetail -g flumetail -m 0750 /var/lib/flumetail

# An upgrade restarts a running agent. A first install starts nothing: there is no
# configuration yet, and Flume may still be reading the same files.
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
	systemctl try-restart flumetail.service || echo "flumetail did not restart: see journalctl -u flumetail" >&2
fi
