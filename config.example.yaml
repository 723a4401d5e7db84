# ecsreconciler --config config.example.yaml plan
#
# Every setting is optional, and all but source.path show their defaults. Flags
# and ECSRECONCILER_* variables override them; see docs/configuration.md.

source:
  # A folder or file of specs, relative to this file. With git, a path in the
  # repository.
  path: examples/specs
  # git:
  #   url: https://github.com/example/ecs-config.git
  #   ref: main
  #   # Secrets never go in this file. Name a file, or set ECSRECONCILER_GIT_TOKEN.
  #   tokenFile: /run/secrets/git-token
  # How often the source is checked, if not every interval.
  # interval: 10s

# How often ECS is checked; 1s or more.
interval: 30s

# observe reports drift and writes nothing, whatever the specs say.
mode: enforce

# Where `run` serves metrics, health checks and the status page.
listen: 127.0.0.1:8080

# Manage only the specs with these labels.
# selector: team=platform

# Our part of ECS's default API quotas, which CI draws on too. Go above 1 only
# where they were raised.
apiShare: 0.5

# Hold a change until the images, secrets, parameters, roles and log groups that
# it introduces exist.
verifyReferences: true

# debug, info, warn or error.
logLevel: info

rollouts:
  # At most this many at once.
  maxConcurrent: 3
  # Start no more while this many services have a failed rollout of ours.
  haltAfterFailures: 3
  # A halt holds all rollouts, or with "change" only those like the ones that failed.
  haltScope: all
  # A rolling deployment that is short of its count after this long is stalled.
  timeout: 15m
  # The order in which services get a change. See docs/rolling-out.md.
  # waves:
  #   - {name: staging, selector: env=staging, soak: 10m}
  #   - {name: prod, selector: env=prod, maxConcurrent: 1, windows: ["Mon-Thu 09:00-16:00 Europe/Berlin"]}

# Other accounts and regions, by the name that a spec gives in spec.target. A
# spec without one uses "default": the AWS SDK's usual credentials and region.
# targets:
#   prod:
#     region: eu-west-1
#     roleArn: arn:aws:iam::123456789012:role/ecsreconciler
#     externalId: platform
#     accountId: "123456789012"
