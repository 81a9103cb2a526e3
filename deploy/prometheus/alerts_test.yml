rule_files: [alerts.yml]
evaluation_interval: 1m

# In each test, instance "bad" has the fault and the others only look as if they had.
tests:
  - name: FlumetailDown
    interval: 1m
    input_series:
      - {series: 'up{instance="bad"}', values: '1 1 0x20 1x5'}
      - {series: 'flumetail_build_info{instance="bad"}', values: '1 1 stale'}
      - {series: 'up{instance="other-program"}', values: '0x30'}
    alert_rule_test:
      - {alertname: FlumetailDown, eval_time: 5m, exp_alerts: []}
      - alertname: FlumetailDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad}
            exp_annotations:
              summary: "flumetail on bad does not answer."
              action: "Read the service's log. Files wait on disk until rotation deletes them."
      - {alertname: FlumetailDown, eval_time: 25m, exp_alerts: []}

  - name: FlumetailDeliveryStalled
    interval: 1m
    input_series:
      - {series: 'flumetail_channel_age_seconds{instance="bad", channel="c1"}', values: '0+60x15 0x5'}
      - {series: 'flumetail_channel_age_seconds{instance="busy", channel="c1"}', values: '2x20'}
    alert_rule_test:
      - {alertname: FlumetailDeliveryStalled, eval_time: 9m, exp_alerts: []}
      - alertname: FlumetailDeliveryStalled
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad, channel: c1}
            exp_annotations:
              summary: "Channel c1 on bad has waited 12m 0s for an acknowledgement."
              action: "Run flumetail check --connect, which names the cause for each collector."
      - {alertname: FlumetailDeliveryStalled, eval_time: 17m, exp_alerts: []}

  - name: FlumetailSourceStalled
    interval: 1m
    input_series:
      - {series: 'flumetail_backlog_age_seconds{instance="bad", source="r1", group="f1"}', values: '0+60x30'}
      - {series: 'flumetail_backlog_age_seconds{instance="draining", source="r1", group="f1"}', values: '0+60x30'}
      - {series: 'flumetail_backlog_age_seconds{instance="outage", source="r1", group="f1"}', values: '0+60x30'}
      - {series: 'flumetail_backlog_bytes{instance="bad", source="r1", group="f1"}', values: '500x30'}
      - {series: 'flumetail_backlog_bytes{instance="draining", source="r1", group="f1"}', values: '900-10x30'}
      - {series: 'flumetail_backlog_bytes{instance="outage", source="r1", group="f1"}', values: '500x30'}
      - {series: 'flumetail_channel_age_seconds{instance="outage", channel="c1"}', values: '0+60x30'}
    alert_rule_test:
      - {alertname: FlumetailSourceStalled, eval_time: 15m, exp_alerts: []}
      - alertname: FlumetailSourceStalled
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad, source: r1, group: f1}
            exp_annotations:
              summary: "Source r1 on bad has data that it does not send."
              action: "Run flumetail status, and look in the log for a file that cannot be read or decoded."

  - name: FlumetailBacklogGrowing
    interval: 1m
    input_series:
      - {series: 'flumetail_backlog_bytes{instance="bad", source="r1", group="f1"}', values: '0+5000000x45'}
      - {series: 'flumetail_backlog_bytes{instance="draining", source="r1", group="f1"}', values: '900000000-5000000x45'}
      - {series: 'flumetail_backlog_bytes{instance="small", source="r1", group="f1"}', values: '0+1000x45'}
    alert_rule_test:
      - {alertname: FlumetailBacklogGrowing, eval_time: 25m, exp_alerts: []}
      - alertname: FlumetailBacklogGrowing
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad, source: r1, group: f1}
            exp_annotations:
              summary: "Group f1 of source r1 on bad is written faster than it is delivered."
              action: "Look at the sink's call duration. Raise batch-size or add collectors."

  - name: FlumetailBytesLost
    interval: 1m
    input_series:
      - {series: 'flumetail_lost_bytes_total{instance="bad", source="r1"}', values: '0x70 4096x80'}
      - {series: 'flumetail_lost_bytes_total{instance="sound", source="r1"}', values: '0x150'}
    alert_rule_test:
      - {alertname: FlumetailBytesLost, eval_time: 69m, exp_alerts: []}
      - alertname: FlumetailBytesLost
        eval_time: 72m
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad, source: r1}
            exp_annotations:
              summary: "Source r1 on bad lost data that was destroyed before it could be read."
              action: "The log names the file and the byte range. Keep rotated files for longer."
      - {alertname: FlumetailBytesLost, eval_time: 140m, exp_alerts: []}

  - name: FlumetailBytesLost at start-up
    interval: 1m
    input_series:
      - {series: 'flumetail_lost_bytes_total{instance="bad", source="r1"}', values: '4096x70'}
      - {series: 'process_start_time_seconds{instance="bad"}', values: '0x70'}
    alert_rule_test:
      - alertname: FlumetailBytesLost
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad, source: r1}
            exp_annotations:
              summary: "Source r1 on bad lost data that was destroyed before it could be read."
              action: "The log names the file and the byte range. Keep rotated files for longer."
      - {alertname: FlumetailBytesLost, eval_time: 65m, exp_alerts: []}

  - name: FlumetailSpoolBytesLost
    interval: 1m
    input_series:
      - {series: 'flumetail_spool_lost_bytes_total{instance="bad", channel="c1"}', values: '0x70 4096x80'}
      - {series: 'flumetail_spool_lost_bytes_total{instance="sound", channel="c1"}', values: '0x150'}
    alert_rule_test:
      - {alertname: FlumetailSpoolBytesLost, eval_time: 69m, exp_alerts: []}
      - alertname: FlumetailSpoolBytesLost
        eval_time: 72m
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad, channel: c1}
            exp_annotations:
              summary: "The spool of channel c1 on bad was damaged."
              action: "The log names the segment. Check the disk."
      - {alertname: FlumetailSpoolBytesLost, eval_time: 140m, exp_alerts: []}

  - name: FlumetailSpoolBytesLost at start-up
    interval: 1m
    input_series:
      - {series: 'flumetail_spool_lost_bytes_total{instance="bad", channel="c1"}', values: '4096x70'}
      - {series: 'process_start_time_seconds{instance="bad"}', values: '0x70'}
    alert_rule_test:
      - alertname: FlumetailSpoolBytesLost
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad, channel: c1}
            exp_annotations:
              summary: "The spool of channel c1 on bad was damaged."
              action: "The log names the segment. Check the disk."
      - {alertname: FlumetailSpoolBytesLost, eval_time: 65m, exp_alerts: []}

  - name: FlumetailCheckpointFailing
    interval: 1m
    input_series:
      - {series: 'flumetail_checkpoint_failing{instance="bad", source="r1"}', values: '1x10 0x5'}
      - {series: 'flumetail_checkpoint_failing{instance="blip", source="r1"}', values: '0x5 1 1 0x8'}
    alert_rule_test:
      - {alertname: FlumetailCheckpointFailing, eval_time: 3m, exp_alerts: []}
      - alertname: FlumetailCheckpointFailing
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad, source: r1}
            exp_annotations:
              summary: "Source r1 on bad cannot save its positions, so a restart would repeat events."
              action: "Free space on the state volume, or mend its permissions. No restart is needed."
      - {alertname: FlumetailCheckpointFailing, eval_time: 12m, exp_alerts: []}

  - name: FlumetailSpoolNearlyFull
    interval: 1m
    input_series:
      - {series: 'flumetail_spool_bytes{instance="bad", channel="c1"}', values: '900x10 0x5'}
      - {series: 'flumetail_spool_max_bytes{instance="bad", channel="c1"}', values: '1000x15'}
      - {series: 'flumetail_spool_bytes{instance="half", channel="c1"}', values: '500x15'}
      - {series: 'flumetail_spool_max_bytes{instance="half", channel="c1"}', values: '1000x15'}
    alert_rule_test:
      - {alertname: FlumetailSpoolNearlyFull, eval_time: 3m, exp_alerts: []}
      - alertname: FlumetailSpoolNearlyFull
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad, channel: c1}
            exp_annotations:
              summary: "The spool of channel c1 on bad is 90% full."
              action: "Restore the collector or raise spoolMaxBytes. A full spool blocks commands and refuses senders."
      - {alertname: FlumetailSpoolNearlyFull, eval_time: 12m, exp_alerts: []}

  - name: FlumetailReloadFailed
    interval: 1m
    input_series:
      - {series: 'flumetail_last_reload_successful{instance="bad"}', values: '0x10 1x5'}
      - {series: 'flumetail_last_reload_successful{instance="half-written"}', values: '1x5 0 1x8'}
    alert_rule_test:
      - {alertname: FlumetailReloadFailed, eval_time: 3m, exp_alerts: []}
      - alertname: FlumetailReloadFailed
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations:
              summary: "flumetail on bad refused its new configuration, and runs the old one."
              action: "Run flumetail check and mend the file before the next restart."
      - {alertname: FlumetailReloadFailed, eval_time: 12m, exp_alerts: []}
