name: pg_dbt_state
description: Deploy a dbt project on PostgreSQL, review each pull request against it, and clean up afterwards.

inputs:
  command:
    description: deploy, ci or clean. By default a push to the default branch deploys, a pull request or a merge group is reviewed, and a closed one is cleaned up.
  env:
    description: The name under which a deploy stores production's manifest, and a review finds it.
    default: prod
  target:
    description: The target in dbt's profile.
  project-dir:
    description: The folder of dbt_project.yml.
  profiles-dir:
    description: The folder of profiles.yml.
  accept:
    description: The changes that every review accepts, as a selector, unique_ids or the words vars and flags.
  accept-label:
    description: The label with which a person approves all the differences of a pull request's present commit.
  allow-self-approval:
    description: Whether the pull request's author may add that label, as true or false.
    default: 'false'
  idle-days:
    description: For clean. Drop the schemas of all pull requests that no job has used for so many days.
  exclude:
    description: The nodes that a pull request never builds.
  ci-options:
    description: More options for pg_dbt_state ci, quoted as in a shell.
  dbt-arguments:
    description: More arguments for dbt build, quoted as in a shell.
  github-token:
    description: The token that writes the comment. It needs the permission to write to pull requests.
    default: ${{ github.token }}

outputs:
  passed:
    description: Whether the review passed, as true or false.
    value: ${{ steps.run.outputs.passed }}

runs:
  using: composite
  steps:
    - name: Install pg_dbt_state
      shell: bash
      run: |
        python3 -m venv "$RUNNER_TEMP/pg_dbt_state"
        "$RUNNER_TEMP/pg_dbt_state/bin/pip" install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"

    # The inputs travel as variables, so that the shell never reads them as code.
    - name: See whether the database has the extension
      id: engine
      shell: bash
      env:
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_PROJECT_DIR: ${{ inputs.project-dir }}
        INPUT_PROFILES_DIR: ${{ inputs.profiles-dir }}
        INPUT_DBT_ARGUMENTS: ${{ inputs.dbt-arguments }}
      run: exec "$RUNNER_TEMP/pg_dbt_state/bin/python" -I -m pg_dbt_state.github.needs_engine

    - name: Restore the engine
      id: cached
      if: steps.engine.outputs.needed == 'true'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/pg_dbt_state_engine
        key: ${{ steps.engine.outputs.cache-key }}

    - name: Build the engine
      if: steps.engine.outputs.needed == 'true' && steps.cached.outputs.cache-hit != 'true'
      shell: bash
      run: |
        "$GITHUB_ACTION_PATH/scripts/install-packages" tzdata
        "$RUNNER_TEMP/pg_dbt_state/bin/pip" wheel --quiet --disable-pip-version-check --no-deps \
          --wheel-dir "$RUNNER_TEMP/pg_dbt_state_engine" "$GITHUB_ACTION_PATH/engine"

    # Now, and not at the end of the job, when a pull request's code could have changed it.
    - name: Cache the engine
      if: steps.engine.outputs.needed == 'true' && steps.cached.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/pg_dbt_state_engine
        key: ${{ steps.engine.outputs.cache-key }}

    - name: Install the engine
      if: steps.engine.outputs.needed == 'true'
      shell: bash
      run: |
        "$RUNNER_TEMP/pg_dbt_state/bin/pip" install --quiet --disable-pip-version-check "$RUNNER_TEMP"/pg_dbt_state_engine/*.whl

    - name: Run pg_dbt_state
      id: run
      shell: bash
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_ENV: ${{ inputs.env }}
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_PROJECT_DIR: ${{ inputs.project-dir }}
        INPUT_PROFILES_DIR: ${{ inputs.profiles-dir }}
        INPUT_ACCEPT: ${{ inputs.accept }}
        INPUT_ACCEPT_LABEL: ${{ inputs.accept-label }}
        INPUT_ALLOW_SELF_APPROVAL: ${{ inputs.allow-self-approval }}
        INPUT_IDLE_DAYS: ${{ inputs.idle-days }}
        INPUT_EXCLUDE: ${{ inputs.exclude }}
        INPUT_CI_OPTIONS: ${{ inputs.ci-options }}
        INPUT_DBT_ARGUMENTS: ${{ inputs.dbt-arguments }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
      run: exec "$RUNNER_TEMP/pg_dbt_state/bin/python" -I -m pg_dbt_state.github.action
