# Deploys main, reviews each pull request against it, and cleans up when a pull request closes.
# Copy it to .github/workflows/ in a dbt project, and replace OWNER by whoever hosts your copy of dbt_state.
#
# It expects a profiles.yml that reads the PG* variables, with a target "prod", and a target "ci" whose
# schema is "{{ env_var('DBT_CI_SCHEMA') }}".
name: dbt

on:
  push:
    branches: [main]
  pull_request:
    types: [opened, reopened, synchronize, labeled, closed]

permissions:
  contents: read
  pull-requests: write

# One run at a time for each pull request, because its runs share a schema.
concurrency: dbt-${{ github.event.number || 'deploy' }}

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
      - run: pipx install --include-deps dbt-postgres
      - uses: OWNER/dbt_state@v0.3.0
        with:
          target: prod

  review:
    # A clean-up succeeds whatever the verdict was, so it must not pass for the required check.
    name: ${{ github.event.pull_request.state == 'closed' && 'clean' || 'review' }}
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    env:
      PGUSER: dbt_ci
      PGPASSWORD: ${{ secrets.CI_PASSWORD }}
      DBT_CI_SCHEMA: ci_pr_${{ github.event.number }}
    steps:
      - uses: actions/checkout@v4
      - run: pipx install --include-deps dbt-postgres
      # Also after a failed step, so that the comment never shows an earlier verdict.
      - if: ${{ !cancelled() }}
        uses: OWNER/dbt_state@v0.3.0
        with:
          target: ci
          # Adding this label approves the changes of that one commit. The next push is judged afresh.
          accept: ${{ github.event.label.name == 'accept-data' && 'fqn:* vars flags' || '' }}
