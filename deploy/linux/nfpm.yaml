# dist.sh sets the variables, and runs nfpm at the top of the repository.
name: flumetail
version: ${VERSION}
arch: ${ARCH}
platform: linux
section: admin
priority: optional
maintainer: The flumetail project
description: |-
  Sends log files to Apache Flume collectors
  One static binary that replaces the Java Flume agent on hosts that produce
  logs, with the same configuration and position file.
umask: 0o022
contents:
  - src: ${STAGE}/flumetail
    dst: /usr/bin/flumetail
    expand: true
  - src: deploy/linux/flumetail.service
    dst: /usr/lib/systemd/system/flumetail.service
  - src: deploy/linux/flumetail.default
    dst: /etc/default/flumetail
    type: config|noreplace
  - dst: /etc/flumetail
    type: dir
  - src: deploy/flume.conf
    dst: /etc/flumetail/flume.conf
    type: config|noreplace
    file_info: {mode: 0640, group: flumetail} # it may come to hold passwords
  - src: deploy/prometheus/alerts.yml
    dst: /usr/share/flumetail/alerts.yml
  - src: deploy/grafana/dashboard.json
    dst: /usr/share/flumetail/dashboard.json
  - src: ${STAGE}/docs
    dst: /usr/share/doc/flumetail/docs
    type: tree
    expand: true
scripts:
  preinstall: deploy/linux/preinstall.sh
  postinstall: deploy/linux/postinstall.sh
  preremove: deploy/linux/preremove.sh
  postremove: deploy/linux/postremove.sh
overrides:
  deb:
    depends: [passwd]
  rpm:
    depends: [/usr/sbin/useradd]
