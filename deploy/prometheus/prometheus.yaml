# Scrapes the tasks that the Terraform module registers in Cloud Map.
global:
  scrape_interval: 30s
  evaluation_interval: 30s

rule_files:
  - alerts.yaml

scrape_configs:
  # The alerts take each job for one reconciler. Give a second one its own job.
  - job_name: ecsreconciler
    dns_sd_configs:
      - names: [ecsreconciler.tools.internal] # the service's name, then the namespace's
        type: A
        port: 8080
