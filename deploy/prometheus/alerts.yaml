# Each alert has a runbook in docs/alerts.md, and tests in alerts_test.yaml.
#
# A job is one reconciler. No alert keeps the instance label, so two copies that
# overlap during an update raise one alert. Where a series is gone, its last value
# stands in for five minutes, so a restart neither resolves an alert nor resets its timer.
groups:
  - name: ecsreconciler
    rules:
      - record: ecsreconciler:service_state
        expr: |
          group by (job, target, cluster, service, state) (
            ecsreconciler_service_state
            or on (job, target, cluster, service) last_over_time(ecsreconciler_service_state[5m])
          )

      - record: ecsreconciler:task_state
        expr: |
          group by (job, target, cluster, task, state) (
            ecsreconciler_task_state
            or on (job, target, cluster, task) last_over_time(ecsreconciler_task_state[5m])
          )

      # Exactly one series for each service, with its spec's team label if it has one.
      # To route by another label, replace label_team.
      - record: ecsreconciler:service_team
        expr: |
          topk by (job, target, cluster, service) (1,
            group by (job, target, cluster, service, team) (
              label_replace(
                ecsreconciler_service_info
                or on (job, target, cluster, service) last_over_time(ecsreconciler_service_info[5m])
                or on (job, target, cluster, service) ecsreconciler:service_state,
                "team", "$1", "label_team", "(.*)"
              )
            )
          )

      - record: ecsreconciler:service_drift
        expr: |
          max by (job, target, cluster, service) (
            ecsreconciler_drift
            or on (job, target, cluster, service) last_over_time(ecsreconciler_drift[5m])
          )

      - record: ecsreconciler:service_held
        expr: |
          group by (job, target, cluster, service, wave, by) (
            ecsreconciler_service_held
            or (last_over_time(ecsreconciler_service_held[5m]) unless on (job, target, cluster, service) ecsreconciler_service_state)
          )

      # Services that wait by design, perhaps behind a wave that does, or that have the
      # alert for a stuck wave.
      - record: ecsreconciler:service_excused
        expr: |
          group by (job, target, cluster, service) (
            ecsreconciler:service_held{by!="wave"}
            or (ecsreconciler:service_held and on (job) ecsreconciler:service_held{by=~"soak|window"})
          )

      # Services that have differed for two hours, and either waited in the last hour or
      # keep changing state, which restarts the timer of each state's own alert.
      - record: ecsreconciler:service_overdue
        expr: |
          min_over_time(ecsreconciler:service_drift[2h]) == 1
          and last_over_time(ecsreconciler:service_drift[1h] offset 2h)
          and on (job, target, cluster, service) (
            last_over_time(ecsreconciler:service_state{state="waiting"}[1h])
            or count by (job, target, cluster, service) (
              last_over_time(ecsreconciler:service_state{state=~"paused|failed|contested"}[15m])
            ) > 1
          )
          unless on (job, target, cluster, service) last_over_time(ecsreconciler:service_excused[2h])

      # Paused, failed and contested services have alerts of their own. Waiting is excused
      # for a wave or a window, and while our rollouts are moving, since then it is just a queue.
      # A service that is overdue has no excuse.
      - alert: EcsReconcilerDrift
        expr: |
          (
            ecsreconciler:service_drift == 1
            unless on (job, target, cluster, service) (
              (
                ecsreconciler:service_state{state=~"paused|failed|contested"}
                or ecsreconciler:service_held
                or (
                  ecsreconciler:service_state{state="waiting"}
                  and on (job) ecsreconciler:service_state{state="rolling_out"}
                )
              )
              unless on (job, target, cluster, service) ecsreconciler:service_overdue
            )
          )
          * on (job, target, cluster, service) group_left (team) ecsreconciler:service_team
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.target }}/{{ $labels.cluster }}/{{ $labels.service }} differs from its spec."
          runbook_url: https://github.com/ecsreconciler/ecsreconciler/blob/main/docs/alerts.md#ecsreconcilerdrift

      # A wait or an error in between does not restart the timer.
      - alert: EcsReconcilerRolloutSlow
        expr: |
          (
            last_over_time(ecsreconciler:service_state{state="rolling_out"}[30m])
            and on (job, target, cluster, service) ecsreconciler:service_state{state=~"rolling_out|waiting|error"}
          )
          * on (job, target, cluster, service) group_left (team) ecsreconciler:service_team
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.target }}/{{ $labels.cluster }}/{{ $labels.service }} has been rolling out for an hour."
          runbook_url: https://github.com/ecsreconciler/ecsreconciler/blob/main/docs/alerts.md#ecsreconcilerrolloutslow

      - alert: EcsReconcilerRolloutFailed
        expr: |
          ecsreconciler:service_state{state="failed"}
          * on (job, target, cluster, service) group_left (team) ecsreconciler:service_team
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The rollout of {{ $labels.target }}/{{ $labels.cluster }}/{{ $labels.service }} failed."
          runbook_url: https://github.com/ecsreconciler/ecsreconciler/blob/main/docs/alerts.md#ecsreconcilerrolloutfailed

      - alert: EcsReconcilerWaveStuck
        expr: |
          group by (job, wave) (ecsreconciler:service_held{by="stuck_wave"})
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Changes cannot reach the wave {{ $labels.wave }}, because an earlier one is stuck."
          runbook_url: https://github.com/ecsreconciler/ecsreconciler/blob/main/docs/alerts.md#ecsreconcilerwavestuck

      - alert: EcsReconcilerContested
        expr: |
          ecsreconciler:service_state{state="contested"}
          * on (job, target, cluster, service) group_left (team) ecsreconciler:service_team
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Someone else keeps changing {{ $labels.target }}/{{ $labels.cluster }}/{{ $labels.service }}, or rolled it back."
          runbook_url: https://github.com/ecsreconciler/ecsreconciler/blob/main/docs/alerts.md#ecsreconcilercontested

      # A broken file may name no service, so the count of errors is watched too.
      - alert: EcsReconcilerInvalidSpecs
        expr: |
          ecsreconciler:service_state{state="invalid"}
          * on (job, target, cluster, service) group_left (team) ecsreconciler:service_team
          or max by (job) (
            ecsreconciler_spec_errors or on (job) last_over_time(ecsreconciler_spec_errors[5m])
          ) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ if $labels.service }}The spec of {{ $labels.target }}/{{ $labels.cluster }}/{{ $labels.service }} is invalid.{{ else }}The specs of {{ $labels.job }} have errors.{{ end }}"
          runbook_url: https://github.com/ecsreconciler/ecsreconciler/blob/main/docs/alerts.md#ecsreconcilerinvalidspecs

      - alert: EcsReconcilerServiceMissing
        expr: |
          ecsreconciler:service_state{state="missing"}
          * on (job, target, cluster, service) group_left (team) ecsreconciler:service_team
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.target }}/{{ $labels.cluster }}/{{ $labels.service }} has a spec but is not in ECS."
          runbook_url: https://github.com/ecsreconciler/ecsreconciler/blob/main/docs/alerts.md#ecsreconcilerservicemissing

      - alert: EcsReconcilerTaskBroken
        expr: |
          group by (job, target, cluster, task) (ecsreconciler:task_state{state=~"invalid|error|missing|failed|contested"})
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The task {{ $labels.target }}/{{ $labels.cluster }}/{{ $labels.task }} cannot be kept up to date."
          runbook_url: https://github.com/ecsreconciler/ecsreconciler/blob/main/docs/alerts.md#ecsreconcilertaskbroken

      # A Task waits for its service, a wave or a halt, and those have alerts of their own.
      - alert: EcsReconcilerTaskDrift
        expr: |
          group by (job, target, cluster, task) (ecsreconciler:task_state{state="drifted"})
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "The task {{ $labels.target }}/{{ $labels.cluster }}/{{ $labels.task }} is behind its spec or its service's image."
          runbook_url: https://github.com/ecsreconciler/ecsreconciler/blob/main/docs/alerts.md#ecsreconcilertaskdrift

      - alert: EcsReconcilerPauseForgotten
        expr: |
          ecsreconciler:service_state{state="paused"}
          * on (job, target, cluster, service) group_left (team) ecsreconciler:service_team
        for: 24h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.target }}/{{ $labels.cluster }}/{{ $labels.service }} has been paused for a day."
          runbook_url: https://github.com/ecsreconciler/ecsreconciler/blob/main/docs/alerts.md#ecsreconcilerpauseforgotten

      # The timestamp is 0 until the first load, which the wait covers.
      - alert: EcsReconcilerSourceStale
        expr: |
          time() - max by (job) (last_over_time(ecsreconciler_source_last_success_timestamp_seconds[5m])) > 600
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.job }} cannot load its specs."
          runbook_url: https://github.com/ecsreconciler/ecsreconciler/blob/main/docs/alerts.md#ecsreconcilersourcestale

      # A service that was never read has no timestamp, only the error state.
      - alert: EcsReconcilerChecksFailing
        expr: |
          group by (job, target, cluster, service) (
            ecsreconciler:service_state{state="error"}
            or (
              time() - max by (job, target, cluster, service) (last_over_time(ecsreconciler_last_check_timestamp_seconds[5m])) > 600
              unless on (job, target, cluster, service) ecsreconciler:service_state{state=~"invalid|missing"}
            )
          )
          * on (job, target, cluster, service) group_left (team) ecsreconciler:service_team
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.target }}/{{ $labels.cluster }}/{{ $labels.service }} is not being checked."
          runbook_url: https://github.com/ecsreconciler/ecsreconciler/blob/main/docs/alerts.md#ecsreconcilerchecksfailing

      # increase() misses a gap that a new copy met before its first scrape.
      - alert: EcsReconcilerNormalizationGap
        expr: |
          group by (job) (
            increase(ecsreconciler_normalization_gaps_total[1h]) > 0
            or (
              max_over_time(ecsreconciler_normalization_gaps_total[1h]) > 0
              unless last_over_time(ecsreconciler_normalization_gaps_total[1h] offset 1h)
            )
          )
        for: 5m
        labels:
          severity: info
        annotations:
          summary: "ECS stored a task definition in a form that {{ $labels.job }} did not expect."
          runbook_url: https://github.com/ecsreconciler/ecsreconciler/blob/main/docs/alerts.md#ecsreconcilernormalizationgap

      # Any other job is missed for a day after it was last seen.
      - alert: EcsReconcilerAbsent
        expr: |
          absent(ecsreconciler_build_info{job="ecsreconciler"})
          or (
            group by (job) (last_over_time(ecsreconciler_build_info[1d]))
            unless on (job) ecsreconciler_build_info
          )
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.job }} is not running, or is not being scraped."
          runbook_url: https://github.com/ecsreconciler/ecsreconciler/blob/main/docs/alerts.md#ecsreconcilerabsent
