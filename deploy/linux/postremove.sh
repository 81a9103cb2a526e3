#!/bin/sh
set -e
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload || true
fi
if [ "$1" = purge ] && [ -d /var/lib/flumetail ] && ! rmdir /var/lib/flumetail 2>/dev/null; then
	echo "Kept /var/lib/flumetail: it holds positions, and perhaps events not yet delivered."
fi
