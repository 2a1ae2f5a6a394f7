# Example alert rules. Scrape the center as the job "rfcenter"; it shows every station.
groups:
  - name: center
    rules:
      - alert: CenterDown
        expr: up{job="rfcenter"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The center does not answer. Frames wait in the stations' queues.
      - alert: CenterCannotStore
        expr: rfcenter_store_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The center cannot store frames. Check HBase or the disk, and the center's log.
      - alert: CenterLinkHasProblem
        expr: rfcenter_link_problem
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "A link to another center has {{ $labels.problem }}. rfcenter center list gives the remedy."
      - alert: CenterRefusesFrames
        expr: increase(rfcenter_frames_refused_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: The center has refused invalid frames. Their stations have set them aside.

  - name: stations
    rules:
      - alert: StationSilent
        expr: time() - rfcenter_station_last_seen_timestamp_seconds > 15 * 60
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Nothing has come from {{ $labels.station }} for {{ $value | humanizeDuration }}."
      - alert: StationQueueFilling
        expr: rfcenter_station_queue_full_in_seconds and on (station) rfcenter_station_problem{problem="queue_filling"}
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.station }} delivers nothing, and begins to drop frames in {{ $value | humanizeDuration }}."
      - alert: StationLostFrames
        expr: increase(rfcenter_station_dropped_frames_total[1h]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.station }} has lost frames. rfcenter gaps says which, and why."
      - alert: StationNotMeasuring
        expr: rfcenter_station_problem{problem=~"receiver_unreachable|receiver_silent|task_refused|disk_failing|queue_full"}
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.station }} has {{ $labels.problem }}. rfcenter station show gives the remedy."
      - alert: StationNeedsAttention
        expr: rfcenter_station_problem{problem=~"clock_unsynced|clock_sources_disagree|config_rejected|frames_set_aside|uplink_down"}
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.station }} has {{ $labels.problem }}. rfcenter station show gives the remedy."

  # For a Prometheus on a station itself.
  - name: agent
    rules:
      - alert: AgentBacklogGrowing
        expr: deriv(rfgate_queued_frames[30m]) > 0 and increase(rfgate_delivered_frames_total[30m]) == 0
        labels: {severity: warning}
        annotations:
          summary: The station has delivered nothing for half an hour. rfgate status says why.
      - alert: AgentHasProblem
        expr: rfgate_problem{problem!="receiver_held"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The station has {{ $labels.problem }}. rfgate status gives the remedy."
