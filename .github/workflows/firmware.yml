# Builds the firmware for every board with the real toolchains, which the test suite has no way to get.
name: firmware

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        environment:
          - native
          - v2
          - v3
          - v4
          - kit-v2
          - kit-v3
          - stick
          - stick-v3
          - stick-lite-v3
          - ct62
          - ct62-usb
          - esp32
          - mega
    env:
      PLATFORMIO_SETTING_ENABLE_TELEMETRY: "no"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/cache@v4
        with:
          path: ~/.platformio
          key: platformio-${{ matrix.environment }}-${{ hashFiles('platformio.ini') }}
      - run: pip install .
      - name: Build the example, as from a clone
        run: pio run -e ${{ matrix.environment }}
      - name: Build a project that treeflash wrote
        if: matrix.environment != 'native'
        run: |
          python -c "import joblib, tests.models as models; joblib.dump(models.triage_tree(), 'triage.joblib')"
          treeflash firmware triage.joblib --board ${{ matrix.environment }} -o "$RUNNER_TEMP/project"
          pio run -d "$RUNNER_TEMP/project"
