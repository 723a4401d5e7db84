# promtool test rules alerts_test.yaml
#
# Samples are a minute apart. Each check lists every alert that is firing, so a
# case also shows that the other alerts stay quiet.
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: an image-only deploy raises nothing
    interval: 1m
    input_series:
      - &up {series: 'ecsreconciler_build_info{job="ecsreconciler", instance="a"}', values: 1x90}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="in_sync"}', values: 1x90}
      - {series: 'ecsreconciler_drift{job="ecsreconciler", instance="a", service="api"}', values: 0x90}
      - {series: 'ecsreconciler_service_info{job="ecsreconciler", instance="a", service="api", label_team="web", revision="api:1"}', values: 1x9 stale}
      - {series: 'ecsreconciler_service_info{job="ecsreconciler", instance="a", service="api", label_team="web", revision="api:2"}', values: _x10 1x80}
      - {series: 'ecsreconciler_image_deploys_total{job="ecsreconciler", instance="a", service="api"}', values: 0x9 1x80}
      - {series: 'ecsreconciler_last_check_timestamp_seconds{job="ecsreconciler", instance="a", service="api"}', values: 0+60x90}
      - {series: 'ecsreconciler_source_last_success_timestamp_seconds{job="ecsreconciler", instance="a"}', values: 0+60x90}
      - {series: 'ecsreconciler_spec_errors{job="ecsreconciler", instance="a"}', values: 0x90}
      - {series: 'ecsreconciler_normalization_gaps_total{job="ecsreconciler", instance="a"}', values: 0x90}
    promql_expr_test:
      - &never {expr: 'count_over_time(ALERTS{alertstate="firing"}[90m])', eval_time: 90m, exp_samples: []}

  - name: an ordinary rollout, and a long queue behind it, raise nothing
    interval: 1m
    input_series:
      - *up
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="rolling_out"}', values: 1x44 stale}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="in_sync"}', values: _x45 1x45}
      - {series: 'ecsreconciler_drift{job="ecsreconciler", instance="a", service="api"}', values: 0x90}
      - {series: 'ecsreconciler_service_info{job="ecsreconciler", instance="a", service="api", label_team="web"}', values: 1x90}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="queued", state="waiting"}', values: 1x45 stale}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="queued", state="rolling_out"}', values: _x46 1x9 stale}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="queued", state="in_sync"}', values: _x56 1x34}
      - {series: 'ecsreconciler_drift{job="ecsreconciler", instance="a", service="queued"}', values: 1x45 0x44}
      - {series: 'ecsreconciler_rollouts_total{job="ecsreconciler", instance="a", result="succeeded"}', values: 0x44 1x10 2x34}
    promql_expr_test:
      - *never

  - name: brief trouble raises nothing
    interval: 1m
    input_series:
      - *up
      - {series: 'ecsreconciler_service_info{job="ecsreconciler", instance="a", service="api", label_team="web"}', values: 1x90}
      - {series: 'ecsreconciler_drift{job="ecsreconciler", instance="a", service="api"}', values: 1x19 0x70}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="drifted"}', values: 1x19 stale}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="error"}', values: _x20 1x9 stale}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="missing"}', values: _x30 1x9 stale}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="invalid"}', values: _x40 1x4 stale}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="failed"}', values: _x45 1x2 stale}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="contested"}', values: _x48 1x2 stale}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="in_sync"}', values: _x51 1x39}
      - {series: 'ecsreconciler_spec_errors{job="ecsreconciler", instance="a"}', values: 0x39 1x4 0x45}
    promql_expr_test:
      - *never

  - name: lasting drift fires, and resolves at once
    interval: 1m
    input_series:
      - *up
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="drifted"}', values: 1x39 stale}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="in_sync"}', values: _x40 1x50}
      - {series: 'ecsreconciler_drift{job="ecsreconciler", instance="a", service="api"}', values: 1x39 0x50}
      - {series: 'ecsreconciler_service_info{job="ecsreconciler", instance="a", service="api", label_team="web"}', values: 1x90}
    promql_expr_test:
      - {expr: &firing 'count by (alertname, job, service, team) (ALERTS{alertstate="firing"})', eval_time: 29m, exp_samples: []}
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="EcsReconcilerDrift", job="ecsreconciler", service="api", team="web"}', value: 1}
      - {expr: *firing, eval_time: 40m, exp_samples: []}

  - name: waiting with no rollout of ours under way is drift
    interval: 1m
    input_series:
      - *up
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="waiting"}', values: 1x90}
      - {series: 'ecsreconciler_drift{job="ecsreconciler", instance="a", service="api"}', values: 1x90}
      - {series: 'ecsreconciler_service_info{job="ecsreconciler", instance="a", service="api", label_team="web"}', values: 1x90}
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="EcsReconcilerDrift", job="ecsreconciler", service="api", team="web"}', value: 1}

  - name: a long bake is reported, and so is a change that waits behind it
    interval: 1m
    input_series:
      - &upLong {series: 'ecsreconciler_build_info{job="ecsreconciler", instance="a"}', values: 1x240}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="rolling_out"}', values: 1x199 stale}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="in_sync"}', values: _x200 1x40}
      - {series: 'ecsreconciler_drift{job="ecsreconciler", instance="a", service="api"}', values: 0x240}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="hotfix", state="waiting"}', values: 1x199 stale}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="hotfix", state="in_sync"}', values: _x200 1x40}
      - {series: 'ecsreconciler_drift{job="ecsreconciler", instance="a", service="hotfix"}', values: 1x199 0x40}
    promql_expr_test:
      - {expr: *firing, eval_time: 59m, exp_samples: []}
      - expr: *firing
        eval_time: 60m
        exp_samples:
          - {labels: '{alertname="EcsReconcilerRolloutSlow", job="ecsreconciler", service="api"}', value: 1}
      - expr: *firing
        eval_time: 149m
        exp_samples:
          - {labels: '{alertname="EcsReconcilerRolloutSlow", job="ecsreconciler", service="api"}', value: 1}
      - expr: *firing
        eval_time: 150m
        exp_samples:
          - {labels: '{alertname="EcsReconcilerRolloutSlow", job="ecsreconciler", service="api"}', value: 1}
          - {labels: '{alertname="EcsReconcilerDrift", job="ecsreconciler", service="hotfix"}', value: 1}
      - {expr: *firing, eval_time: 200m, exp_samples: []}

  - name: a rollout that is interrupted but never ends is slow
    interval: 1m
    input_series:
      - *upLong
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="rolling_out"}', values: 1x19 stale _x9 1x19 stale 1x39}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="waiting"}', values: _x20 1x9 stale}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="error"}', values: _x50 1 stale}
    promql_expr_test:
      - expr: *firing
        eval_time: 60m
        exp_samples:
          - {labels: '{alertname="EcsReconcilerRolloutSlow", job="ecsreconciler", service="api"}', value: 1}

  - name: rollouts that follow each other and end are not slow
    interval: 1m
    input_series:
      - *upLong
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="rolling_out"}', values: 1x39 stale 1x39 stale}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="in_sync"}', values: _x40 1 stale _x39 1x9}
    promql_expr_test:
      - *never

  - name: a queue that moves is an excuse for two hours, even with pauses in between
    interval: 1m
    input_series:
      - *upLong
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="one", state="rolling_out"}', values: 1x49 stale _x49 1x49 stale _x49 1x49 stale _x49}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="one", state="in_sync"}', values: _x50 1x49 stale _x49 1x49 stale _x49 1x49}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="two", state="rolling_out"}', values: _x50 1x49 stale _x49 1x49 stale _x49 1x49}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="two", state="in_sync"}', values: 1x49 stale _x49 1x49 stale _x49 1x49 stale _x49}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="waiting"}', values: 1x19 stale _x19 1x19 stale _x19 1x19 stale _x19 1x19 stale _x19 1x19 stale _x19 1x19 stale _x19}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="paused"}', values: _x20 1x19 stale _x19 1x19 stale _x19 1x19 stale _x19 1x19 stale _x19 1x19 stale _x19 1x19}
      - {series: 'ecsreconciler_drift{job="ecsreconciler", instance="a", service="api"}', values: 1x240}
    promql_expr_test:
      - {expr: *firing, eval_time: 149m, exp_samples: []}
      - expr: *firing
        eval_time: 150m
        exp_samples:
          - {labels: '{alertname="EcsReconcilerDrift", job="ecsreconciler", service="api"}', value: 1}
      - expr: *firing
        eval_time: 239m
        exp_samples:
          - {labels: '{alertname="EcsReconcilerDrift", job="ecsreconciler", service="api"}', value: 1}

  - name: states that alternate too fast for their own alerts are drift
    interval: 4m
    input_series:
      - *upLong
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="failed"}', values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="contested"}', values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1}
      - {series: 'ecsreconciler_drift{job="ecsreconciler", instance="a", service="api"}', values: 1x60}
    promql_expr_test:
      - {expr: *firing, eval_time: 148m, exp_samples: []}
      - expr: *firing
        eval_time: 152m
        exp_samples:
          - {labels: '{alertname="EcsReconcilerDrift", job="ecsreconciler", service="api"}', value: 1}

  - name: pausing a service that failed long ago raises nothing, and nor does an error then
    interval: 1m
    input_series:
      - *upLong
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="failed"}', values: 1x149 stale}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="paused"}', values: _x150 1x19 stale 1x70}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="error"}', values: _x170 1 stale}
      - {series: 'ecsreconciler_drift{job="ecsreconciler", instance="a", service="api"}', values: 1x240}
    promql_expr_test:
      - expr: *firing
        eval_time: 149m
        exp_samples:
          - {labels: '{alertname="EcsReconcilerRolloutFailed", job="ecsreconciler", service="api"}', value: 1}
      - {<<: *never, eval_time: 240m}

  - name: overlapping copies that disagree on revision and team raise one alert
    interval: 1m
    input_series:
      - *up
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="drifted"}', values: 1x24 stale}
      - {series: 'ecsreconciler_drift{job="ecsreconciler", instance="a", service="api"}', values: 1x24 stale}
      - {series: 'ecsreconciler_service_info{job="ecsreconciler", instance="a", service="api", label_team="web", revision="api:1"}', values: 1x24 stale}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="b", service="api", state="drifted"}', values: _x20 1x70}
      - {series: 'ecsreconciler_drift{job="ecsreconciler", instance="b", service="api"}', values: _x20 1x70}
      - {series: 'ecsreconciler_service_info{job="ecsreconciler", instance="b", service="api", label_team="web", revision="api:2"}', values: _x20 1x70}
      - {series: 'ecsreconciler_service_info{job="ecsreconciler", instance="c", service="api", label_team="old"}', values: _x2 1 stale}
    promql_expr_test:
      - expr: *firing
        eval_time: 35m
        exp_samples:
          - {labels: '{alertname="EcsReconcilerDrift", job="ecsreconciler", service="api", team="web"}', value: 1}

  - name: a restart neither resets a timer nor resolves an alert
    interval: 1m
    input_series:
      - {series: 'ecsreconciler_build_info{job="ecsreconciler", instance="a"}', values: 1x19 stale}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="drifted"}', values: 1x19 stale}
      - {series: 'ecsreconciler_drift{job="ecsreconciler", instance="a", service="api"}', values: 1x19 stale}
      - {series: 'ecsreconciler_service_info{job="ecsreconciler", instance="a", service="api", label_team="web"}', values: 1x19 stale}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="jobs", state="failed"}', values: 1x19 stale}
      - {series: 'ecsreconciler_build_info{job="ecsreconciler", instance="b"}', values: _x23 1x60}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="b", service="api", state="drifted"}', values: _x23 1x60}
      - {series: 'ecsreconciler_drift{job="ecsreconciler", instance="b", service="api"}', values: _x23 1x60}
      - {series: 'ecsreconciler_service_info{job="ecsreconciler", instance="b", service="api", label_team="web"}', values: _x23 1x60}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="b", service="jobs", state="failed"}', values: _x23 1x60}
    promql_expr_test:
      - expr: *firing
        eval_time: 22m
        exp_samples:
          - {labels: '{alertname="EcsReconcilerRolloutFailed", job="ecsreconciler", service="jobs"}', value: 1}
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="EcsReconcilerDrift", job="ecsreconciler", service="api", team="web"}', value: 1}
          - {labels: '{alertname="EcsReconcilerRolloutFailed", job="ecsreconciler", service="jobs"}', value: 1}

  - name: a failed rollout is not also reported as drift
    interval: 1m
    input_series:
      - *up
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="failed"}', values: 1x59 stale}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="in_sync"}', values: _x60 1x30}
      - {series: 'ecsreconciler_drift{job="ecsreconciler", instance="a", service="api"}', values: 1x59 0x30}
      - {series: 'ecsreconciler_service_info{job="ecsreconciler", instance="a", service="api", label_team="web"}', values: 1x90}
    promql_expr_test:
      - {expr: *firing, eval_time: 4m, exp_samples: []}
      - expr: *firing
        eval_time: 45m
        exp_samples:
          - {labels: '{alertname="EcsReconcilerRolloutFailed", job="ecsreconciler", service="api", team="web"}', value: 1}
      - {expr: *firing, eval_time: 60m, exp_samples: []}

  - name: contested
    interval: 1m
    input_series:
      - *up
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="contested"}', values: 1x90}
      - {series: 'ecsreconciler_drift{job="ecsreconciler", instance="a", service="api"}', values: 1x90}
      - {series: 'ecsreconciler_service_info{job="ecsreconciler", instance="a", service="api", label_team="web"}', values: 1x90}
    promql_expr_test:
      - {expr: *firing, eval_time: 4m, exp_samples: []}
      - expr: *firing
        eval_time: 45m
        exp_samples:
          - {labels: '{alertname="EcsReconcilerContested", job="ecsreconciler", service="api", team="web"}', value: 1}

  - name: invalid specs
    interval: 1m
    input_series:
      - *up
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="invalid"}', values: 1x59 stale}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="in_sync"}', values: _x60 1x30}
      - {series: 'ecsreconciler_service_info{job="ecsreconciler", instance="a", service="api", label_team="web"}', values: 1x90}
      - {series: 'ecsreconciler_last_check_timestamp_seconds{job="ecsreconciler", instance="a", service="api"}', values: 0x59 3600+60x30}
      - {series: 'ecsreconciler_spec_errors{job="ecsreconciler", instance="a"}', values: 2x59 0x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 9m, exp_samples: []}
      - expr: *firing
        eval_time: 45m
        exp_samples:
          - {labels: '{alertname="EcsReconcilerInvalidSpecs", job="ecsreconciler", service="api", team="web"}', value: 1}
          - {labels: '{alertname="EcsReconcilerInvalidSpecs", job="ecsreconciler"}', value: 1}
      - {expr: *firing, eval_time: 60m, exp_samples: []}

  - name: a missing service alerts even with no service_info, until its spec is removed
    interval: 1m
    input_series:
      - *up
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="missing"}', values: 1x49 stale}
      - {series: 'ecsreconciler_last_check_timestamp_seconds{job="ecsreconciler", instance="a", service="api"}', values: 0x49 stale}
    promql_expr_test:
      - {expr: *firing, eval_time: 14m, exp_samples: []}
      - expr: *firing
        eval_time: 45m
        exp_samples:
          - {labels: '{alertname="EcsReconcilerServiceMissing", job="ecsreconciler", service="api"}', value: 1}
      - {expr: *firing, eval_time: 56m, exp_samples: []}

  - name: a pause is quiet for a day, drift and all
    interval: 1m
    input_series:
      - {series: 'ecsreconciler_build_info{job="ecsreconciler", instance="a"}', values: 1x1450}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="paused"}', values: 1x1450}
      - {series: 'ecsreconciler_drift{job="ecsreconciler", instance="a", service="api"}', values: 1x1450}
      - {series: 'ecsreconciler_service_info{job="ecsreconciler", instance="a", service="api", label_team="web"}', values: 1x1450}
    promql_expr_test:
      - {expr: *firing, eval_time: 23h, exp_samples: []}
      - expr: *firing
        eval_time: 24h
        exp_samples:
          - {labels: '{alertname="EcsReconcilerPauseForgotten", job="ecsreconciler", service="api", team="web"}', value: 1}

  - name: a source that stops loading
    interval: 1m
    input_series:
      - *up
      - {series: 'ecsreconciler_source_last_success_timestamp_seconds{job="ecsreconciler", instance="a"}', values: 0+60x9 600x39 3000+60x40}
    promql_expr_test:
      - {expr: *firing, eval_time: 29m, exp_samples: []}
      - expr: *firing
        eval_time: 31m
        exp_samples:
          - {labels: '{alertname="EcsReconcilerSourceStale", job="ecsreconciler"}', value: 1}
      - {expr: *firing, eval_time: 50m, exp_samples: []}

  - name: a new copy that has not loaded its source yet raises nothing
    interval: 1m
    input_series:
      - *up
      - {series: 'ecsreconciler_source_last_success_timestamp_seconds{job="ecsreconciler", instance="a"}', values: 0+60x29 stale}
      - {series: 'ecsreconciler_source_last_success_timestamp_seconds{job="ecsreconciler", instance="b"}', values: _x32 0x4 2220+60x53}
    promql_expr_test:
      - *never

  - name: a source that never loads
    interval: 1m
    input_series:
      - *up
      - {series: 'ecsreconciler_source_last_success_timestamp_seconds{job="ecsreconciler", instance="a"}', values: 0x90}
    promql_expr_test:
      - expr: *firing
        eval_time: 25m
        exp_samples:
          - {labels: '{alertname="EcsReconcilerSourceStale", job="ecsreconciler"}', value: 1}

  - name: a service that has never been read
    interval: 1m
    input_series:
      - *up
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="error"}', values: 1x90}
      - {series: 'ecsreconciler_service_info{job="ecsreconciler", instance="a", service="api", label_team="web"}', values: 1x90}
    promql_expr_test:
      - {expr: *firing, eval_time: 14m, exp_samples: []}
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="EcsReconcilerChecksFailing", job="ecsreconciler", service="api", team="web"}', value: 1}

  - name: checks that stop without an error
    interval: 1m
    input_series:
      - *up
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="in_sync"}', values: 1x90}
      - {series: 'ecsreconciler_service_info{job="ecsreconciler", instance="a", service="api", label_team="web"}', values: 1x90}
      - {series: 'ecsreconciler_last_check_timestamp_seconds{job="ecsreconciler", instance="a", service="api"}', values: 0+60x9 600x39 3000+60x40}
    promql_expr_test:
      - {expr: *firing, eval_time: 34m, exp_samples: []}
      - expr: *firing
        eval_time: 36m
        exp_samples:
          - {labels: '{alertname="EcsReconcilerChecksFailing", job="ecsreconciler", service="api", team="web"}', value: 1}
      - {expr: *firing, eval_time: 50m, exp_samples: []}

  - name: a normalization gap fires for an hour
    interval: 1m
    input_series:
      - {series: 'ecsreconciler_build_info{job="ecsreconciler", instance="a"}', values: 1x200}
      - {series: 'ecsreconciler_normalization_gaps_total{job="ecsreconciler", instance="a"}', values: 0x99 1x100}
    promql_expr_test:
      - {expr: *firing, eval_time: 99m, exp_samples: []}
      - expr: *firing
        eval_time: 105m
        exp_samples:
          - {labels: '{alertname="EcsReconcilerNormalizationGap", job="ecsreconciler"}', value: 1}
      - {expr: *firing, eval_time: 165m, exp_samples: []}

  - name: a gap met before the first scrape
    interval: 1m
    input_series:
      - *up
      - {series: 'ecsreconciler_normalization_gaps_total{job="ecsreconciler", instance="a"}', values: 0x9 stale}
      - {series: 'ecsreconciler_normalization_gaps_total{job="ecsreconciler", instance="b"}', values: _x10 1x80}
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="EcsReconcilerNormalizationGap", job="ecsreconciler"}', value: 1}
      - {expr: *firing, eval_time: 75m, exp_samples: []}

  - name: a daemon that never ran
    interval: 1m
    input_series: []
    promql_expr_test:
      - {expr: *firing, eval_time: 9m, exp_samples: []}
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="EcsReconcilerAbsent", job="ecsreconciler"}', value: 1}

  - name: a daemon that stops raises one alert
    interval: 1m
    input_series:
      - {series: 'ecsreconciler_build_info{job="ecsreconciler", instance="a"}', values: 1x19 stale}
      - {series: 'ecsreconciler_source_last_success_timestamp_seconds{job="ecsreconciler", instance="a"}', values: 0+60x19 stale}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="in_sync"}', values: 1x19 stale}
      - {series: 'ecsreconciler_last_check_timestamp_seconds{job="ecsreconciler", instance="a", service="api"}', values: 0+60x19 stale}
    promql_expr_test:
      - {expr: *firing, eval_time: 29m, exp_samples: []}
      - expr: *firing
        eval_time: 60m
        exp_samples:
          - {labels: '{alertname="EcsReconcilerAbsent", job="ecsreconciler"}', value: 1}

  - name: one of two reconcilers stops
    interval: 1m
    input_series:
      - *up
      - {series: 'ecsreconciler_build_info{job="ecsreconciler-payments", instance="a"}', values: 1x19 stale}
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="EcsReconcilerAbsent", job="ecsreconciler-payments"}', value: 1}

  - name: a notification names the service, and namesakes stay apart
    interval: 1m
    input_series:
      - {series: 'ecsreconciler_drift{job="ecsreconciler", target="prod", cluster="web", service="api"}', values: 1x30}
      - {series: 'ecsreconciler_service_info{job="ecsreconciler", target="prod", cluster="web", service="api", label_team="web"}', values: 1x30}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", target="staging", cluster="web", service="api", state="paused"}', values: 1x30}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", target="prod", cluster="batch", service="api", state="paused"}', values: 1x30}
    alert_rule_test:
      - alertname: EcsReconcilerDrift
        eval_time: 30m
        exp_alerts:
          - exp_labels: {job: ecsreconciler, target: prod, cluster: web, service: api, team: web, severity: warning}
            exp_annotations:
              summary: prod/web/api differs from its spec.
              runbook_url: https://github.com/ecsreconciler/ecsreconciler/blob/main/docs/alerts.md#ecsreconcilerdrift

  - name: an earlier wave, a long soak, a closed window and the queue after it raise nothing
    interval: 1m
    input_series:
      - &upAllDay {series: 'ecsreconciler_build_info{job="ecsreconciler", instance="a"}', values: 1x700}
      - {series: 'ecsreconciler_drift{job="ecsreconciler", instance="a", service="api"}', values: 1x650 0x49}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="waiting"}', values: 1x650 stale}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="in_sync"}', values: _x651 1x49}
      - {series: 'ecsreconciler_service_held{job="ecsreconciler", instance="a", service="api", wave="prod", by="wave"}', values: 1x59 stale}
      - {series: 'ecsreconciler_service_held{job="ecsreconciler", instance="a", service="api", wave="prod", by="soak"}', values: _x60 1x239 stale}
      - {series: 'ecsreconciler_service_held{job="ecsreconciler", instance="a", service="api", wave="prod", by="window"}', values: _x300 1x299 stale}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="first", state="rolling_out"}', values: _x600 1x50 stale}
      - {series: 'ecsreconciler_drift{job="ecsreconciler", instance="a", service="later"}', values: 1x650 0x49}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="later", state="waiting"}', values: 1x650 stale}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="later", state="in_sync"}', values: _x651 1x49}
      - {series: 'ecsreconciler_service_held{job="ecsreconciler", instance="a", service="later", wave="others", by="wave"}', values: 1x650 stale}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[700m])', eval_time: 700m, exp_samples: []}

  - name: a stuck wave raises one alert, and a restart does not reset it
    interval: 1m
    input_series:
      - *upAllDay
      - {series: 'ecsreconciler_drift{job="ecsreconciler", instance="a", service="api"}', values: 1x9 stale _x1 1x300}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="waiting"}', values: 1x9 stale _x1 1x300}
      - {series: 'ecsreconciler_service_held{job="ecsreconciler", instance="a", service="api", wave="prod", by="stuck_wave"}', values: 1x9 stale _x1 1x300}
      - {series: 'ecsreconciler_drift{job="ecsreconciler", instance="a", service="web"}', values: 1x9 stale _x1 1x300}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="web", state="waiting"}', values: 1x9 stale _x1 1x300}
      - {series: 'ecsreconciler_service_held{job="ecsreconciler", instance="a", service="web", wave="prod", by="stuck_wave"}', values: 1x9 stale _x1 1x300}
    promql_expr_test:
      - expr: &firingNow ALERTS{alertstate="firing"}
        eval_time: 16m
        exp_samples: &stuck
          - {labels: 'ALERTS{alertname="EcsReconcilerWaveStuck", alertstate="firing", job="ecsreconciler", severity="warning", wave="prod"}', value: 1}
      - {expr: *firingNow, eval_time: 300m, exp_samples: *stuck}

  - name: an earlier wave that never finishes ends as drift
    interval: 1m
    input_series:
      - *upAllDay
      - {series: 'ecsreconciler_drift{job="ecsreconciler", instance="a", service="api"}', values: 1x300}
      - {series: 'ecsreconciler_service_state{job="ecsreconciler", instance="a", service="api", state="waiting"}', values: 1x300}
      - {series: 'ecsreconciler_service_held{job="ecsreconciler", instance="a", service="api", wave="prod", by="wave"}', values: 1x300}
    promql_expr_test:
      - {expr: *firingNow, eval_time: 140m, exp_samples: []}
      - expr: *firingNow
        eval_time: 155m
        exp_samples:
          - {labels: 'ALERTS{alertname="EcsReconcilerDrift", alertstate="firing", job="ecsreconciler", service="api", severity="warning"}', value: 1}

  - name: a task that is broken in one way or another, or behind; but not one that waits
    interval: 1m
    input_series:
      - *up
      - {series: 'ecsreconciler_task_state{job="ecsreconciler", instance="a", task="broken", state="error"}', values: 1x9 stale}
      - {series: 'ecsreconciler_task_state{job="ecsreconciler", instance="a", task="broken", state="missing"}', values: _x10 1x80}
      - {series: 'ecsreconciler_task_state{job="ecsreconciler", instance="a", task="behind", state="drifted"}', values: 1x90}
      - {series: 'ecsreconciler_task_state{job="ecsreconciler", instance="a", task="held", state="waiting"}', values: 1x90}
    promql_expr_test:
      - expr: *firingNow
        eval_time: 20m
        exp_samples:
          - &taskBroken {labels: 'ALERTS{alertname="EcsReconcilerTaskBroken", alertstate="firing", job="ecsreconciler", task="broken", severity="warning"}', value: 1}
      - expr: *firingNow
        eval_time: 35m
        exp_samples:
          - *taskBroken
          - {labels: 'ALERTS{alertname="EcsReconcilerTaskDrift", alertstate="firing", job="ecsreconciler", task="behind", severity="warning"}', value: 1}
