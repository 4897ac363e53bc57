# Deploys main, reviews each pull request against it, and cleans up after each one.
# Copy it to .github/workflows/ in a dbt project, and replace OWNER by whoever hosts your copy of dbt_state.
#
# It expects a profiles.yml that reads the PG* variables, with a target "prod", and a target "ci" whose
# schema is "{{ env_var('DBT_CI_SCHEMA') }}".
name: dbt

on:
  push:
    branches: [main]
  pull_request:
    types: [opened, reopened, synchronize, labeled, unlabeled, closed]
  merge_group:
  # A pull request that is closed with a conflict starts no workflow, so its schema is dropped from here.
  schedule:
    - cron: '17 3 * * *'

permissions:
  contents: read
  pull-requests: write

# One run at a time for each pull request, because its runs share a schema, and one deploy at a time.
concurrency: dbt-${{ github.event_name == 'push' && 'deploy' || github.event.number || github.run_id }}

env:
  PGHOST: ${{ secrets.PGHOST }}
  PGDATABASE: ${{ secrets.PGDATABASE }}

jobs:
  deploy:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    env:
      PGUSER: dbt_deploy
      PGPASSWORD: ${{ secrets.DEPLOY_PASSWORD }}
    steps:
      - uses: actions/checkout@v4
      # Without the limit, pip takes a beta of dbt-core.
      - run: pipx install --preinstall 'dbt-core<1.13' --include-deps dbt-postgres
      - uses: OWNER/dbt_state@v0.3.0
        with:
          target: prod

  review:
    # A clean-up succeeds whatever the verdict was, so it must not pass for the required check.
    name: ${{ github.event.pull_request.state == 'closed' && 'clean' || 'review' }}
    if: github.event_name == 'pull_request' || github.event_name == 'merge_group'
    runs-on: ubuntu-latest
    env:
      PGUSER: dbt_ci
      PGPASSWORD: ${{ secrets.CI_PASSWORD }}
      DBT_CI_SCHEMA: ci_pr_${{ github.event.number || github.run_id }}
    steps:
      - uses: actions/checkout@v4
      - run: pipx install --preinstall 'dbt-core<1.13' --include-deps dbt-postgres
      # Also after a failed step, so that the comment never shows an earlier verdict.
      - if: ${{ !cancelled() }}
        uses: OWNER/dbt_state@v0.3.0
        with:
          target: ci
          # Adding this label approves the changes of that one commit. The next push is reviewed afresh.
          accept-label: accept-data

  clean-idle:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    env:
      PGUSER: dbt_ci
      PGPASSWORD: ${{ secrets.CI_PASSWORD }}
      DBT_CI_SCHEMA: ci_unused
    steps:
      - uses: actions/checkout@v4
      - run: pipx install --preinstall 'dbt-core<1.13' --include-deps dbt-postgres
      - uses: OWNER/dbt_state@v0.3.0
        with:
          command: clean
          target: ci
          idle-days: 7
