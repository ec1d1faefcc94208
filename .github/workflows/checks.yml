name: Checks

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  tests:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python packaging/launch.py test

  install:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.12", "3.13", "3.14", "3.15"]
        options: ["", --lowest]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python packaging/launch.py setup-system
      - run: python -m pip install uv
      - run: uv run packaging/check_install.py --python ${{ matrix.python }} ${{ matrix.options }}

  wheels:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python -m pip install uv
      - run: uv run packaging/check_wheels.py

  bundle:
    runs-on: ${{ matrix.system }}
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        include:
          # A Linux bundle runs only where glibc is as new as the builder's.
          - system: ubuntu-24.04
          - {system: windows-2025, input: CABLE Output, output: Speakers}
          - {system: macos-15, input: BlackHole 2ch, output: BlackHole 16ch}
    env:
      TRIAL_INPUT: ${{ matrix.input }}
      TRIAL_OUTPUT: ${{ matrix.output }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python packaging/launch.py setup-system
      - if: runner.os == 'Windows'
        uses: LABSN/sound-ci-helpers@v1
      - if: runner.os == 'macOS'
        run: brew install blackhole-2ch blackhole-16ch && sudo killall coreaudiod
      - run: python packaging/bundle/build.py
      - run: python -m pip install uv
      - run: ${{ runner.os == 'Linux' && 'xvfb-run -a' || '' }} uv run packaging/check_bundle.py
      - uses: actions/upload-artifact@v4
        with:
          name: livevc-${{ runner.os }}
          path: dist/livevc-*
          compression-level: 0
          if-no-files-found: error
