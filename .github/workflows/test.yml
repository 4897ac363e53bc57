name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  versions:
    name: PostgreSQL ${{ matrix.version }}
    runs-on: ubuntu-latest
    container: postgres:${{ matrix.version }}
    strategy:
      fail-fast: false
      matrix:
        version: [14, 15, 16, 17, 18]
    steps:
      - uses: actions/checkout@v4
      - run: scripts/test

  everything:
    name: Linters, sanitizers and live dbt
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run
