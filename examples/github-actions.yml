# Deploys main, and reviews each pull request against it.  Copy it to .github/workflows/ in a dbt project.
#
# It expects pg_dbt_state at ci/pg_dbt_state, and a profiles.yml that reads the PG* variables, with a
# target "prod" and a target "ci" whose schema is DBT_CI_SCHEMA.
name: dbt

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read
  pull-requests: write

# Two builds must not share a schema.
concurrency: dbt-${{ github.ref }}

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
      - run: pipx install --include-deps dbt-postgres && dbt deps
      - run: dbt build --target prod
      - name: Keep the manifest, now that the build has succeeded
        run: ci/pg_dbt_state save prod

  review:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    env:
      PGUSER: dbt_ci
      PGPASSWORD: ${{ secrets.CI_PASSWORD }}
      DBT_CI_SCHEMA: ci_pr_${{ github.event.number }}
      DBT_TARGET: ci
    steps:
      - uses: actions/checkout@v4
      - run: pipx install --include-deps dbt-postgres && dbt deps && dbt parse
      - run: ci/pg_dbt_state check-tags --allowed-csv seeds/seed_tag_description.csv
      - run: ci/pg_dbt_state fetch prod state
      - name: Check the parents that will come from prod
        run: ci/pg_dbt_state defer --state state --select state:impacted+ --favor-state --exit-code
      - name: Build what changed
        id: build
        run: |
          terms=$(ci/pg_dbt_state select --state state --select state:impacted+ --output selector)
          dbt build --select "$terms" --indirect-selection empty --defer --favor-state --state state
      - name: Post the report, also after a failed build
        if: ${{ !cancelled() && steps.build.outcome != 'skipped' }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.number }}
        run: |
          ci/pg_dbt_state report --state state --select state:impacted+ > report.md
          gh pr comment "$PULL_REQUEST" --body-file report.md --edit-last --create-if-none
