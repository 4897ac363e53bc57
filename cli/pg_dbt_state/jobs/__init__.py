"""The jobs that run dbt: deploy, ci and clean. See README.md."""
