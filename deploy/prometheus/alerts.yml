groups:
  - name: flumetail
    rules:
      - alert: FlumetailDown
        # By its metrics, so that the job may have any name.
        expr: up == 0 and on (job, instance) last_over_time(flumetail_build_info[1d])
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "flumetail on {{ $labels.instance }} does not answer."
          action: "Read the service's log. Files wait on disk until rotation deletes them."

      - alert: FlumetailDeliveryStalled
        expr: flumetail_channel_age_seconds > 300
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "Channel {{ $labels.channel }} on {{ $labels.instance }} has waited {{ $value | humanizeDuration }} for an acknowledgement."
          action: "Run flumetail check --connect, which names the cause for each collector."

      - alert: FlumetailSourceStalled
        # Unlike the alert above, this fires when the collectors are well and a file is not.
        expr: |
          flumetail_backlog_age_seconds > 900
          and flumetail_backlog_bytes > 0
          and changes(flumetail_backlog_bytes[15m]) == 0
          unless on (job, instance) flumetail_channel_age_seconds > 300
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Source {{ $labels.source }} on {{ $labels.instance }} has data that it does not send."
          action: "Run flumetail status, and look in the log for a file that cannot be read or decoded."

      - alert: FlumetailBacklogGrowing
        expr: |
          min_over_time(flumetail_backlog_bytes[15m]) > 10 * 1024 * 1024
          and deriv(flumetail_backlog_bytes[15m]) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Group {{ $labels.group }} of source {{ $labels.source }} on {{ $labels.instance }} is written faster than it is delivered."
          action: "Look at the sink's call duration. Raise batch-size or add collectors."

      - alert: FlumetailBytesLost
        # The second half catches loss found at start-up, before the first scrape.
        expr: |
          increase(flumetail_lost_bytes_total[1h]) > 0
          or (flumetail_lost_bytes_total > 0 and on (job, instance) time() - process_start_time_seconds < 3600)
        labels:
          severity: critical
        annotations:
          summary: "Source {{ $labels.source }} on {{ $labels.instance }} lost data that was destroyed before it could be read."
          action: "The log names the file and the byte range. Keep rotated files for longer."

      - alert: FlumetailSpoolBytesLost
        expr: |
          increase(flumetail_spool_lost_bytes_total[1h]) > 0
          or (flumetail_spool_lost_bytes_total > 0 and on (job, instance) time() - process_start_time_seconds < 3600)
        labels:
          severity: critical
        annotations:
          summary: "The spool of channel {{ $labels.channel }} on {{ $labels.instance }} was damaged."
          action: "The log names the segment. Check the disk."

      - alert: FlumetailCheckpointFailing
        expr: flumetail_checkpoint_failing == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Source {{ $labels.source }} on {{ $labels.instance }} cannot save its positions, so a restart would repeat events."
          action: "Free space on the state volume, or mend its permissions. No restart is needed."

      - alert: FlumetailSpoolNearlyFull
        expr: flumetail_spool_bytes / (flumetail_spool_max_bytes > 0) > 0.8
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The spool of channel {{ $labels.channel }} on {{ $labels.instance }} is {{ $value | humanizePercentage }} full."
          action: "Restore the collector or raise spoolMaxBytes. A full spool blocks commands and refuses senders."

      - alert: FlumetailReloadFailed
        expr: flumetail_last_reload_successful == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "flumetail on {{ $labels.instance }} refused its new configuration, and runs the old one."
          action: "Run flumetail check and mend the file before the next restart."
