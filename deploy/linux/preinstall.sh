#!/bin/sh
set -e
getent group flumetail >/dev/null || groupadd --system flumetail
getent passwd flumetail >/dev/null ||
	useradd --system --gid flumetail --home-dir /var/lib/flumetail --no-create-home \
		--shell /usr/sbin/nologin --comment "flumetail log agent" flumetail
