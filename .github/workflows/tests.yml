name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.9", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          # The tests of an update take earlier releases from the history.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}

      - name: Lint and test
        if: runner.os != 'Windows'
        run: tests/run

      # The same tests run under Wine. Many of the others need a POSIX shell, signals, file modes or symbolic links.
      - name: Test on Windows
        if: runner.os == 'Windows'
        run: |
          python -m pip install -r tests/requirements.txt
          python -m pytest -q -n auto @tests/windows/selection.txt
