name: kind

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  kind:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    env:
      APPLIER_REAL_KIND: "1"
      APPLIER_REQUIRE_ORACLES: "1"
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      - name: Install kind
        run: |
          go install sigs.k8s.io/kind@v0.32.0
          echo "$(go env GOPATH)/bin" >> "$GITHUB_PATH"
      - name: Use the runner's kubectl
        run: |
          mkdir -p .oracles/tools/bin
          ln -s "$(command -v kubectl)" .oracles/tools/bin/kubectl
      - run: python -m pip install ".[test]"
      - run: python -m pytest tests/cluster/test_kind.py::test_the_real_kind
