name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    steps:
      - uses: actions/checkout@v5
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --out dist
          # glibc 2.17, for the sake of old clusters.
          manylinux: "2014"
          rust-toolchain: 1.95.0
          # Inside the container, so that the library needs no newer glibc than the runner does.
          before-script-linux: python3 blas/wheel_backend.py
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Try it as a user would
        run: |
          python3 -m venv "$RUNNER_TEMP/environment"
          source "$RUNNER_TEMP/environment/bin/activate"
          pip install --no-index dist/*.whl
          if [[ $(uname -sm) == "Linux x86_64" ]]; then
            python3 -c 'import ctypes, sys; ctypes.CDLL(sys.prefix + "/lib/proof-runner/libproof_blas.so")'
          fi
          python3 ci/walkthrough.py "$(command -v proof-runner)" docs/guides/training.md
      - uses: actions/upload-artifact@v6
        with:
          name: dist-${{ matrix.os }}
          path: dist
          overwrite: true

  sdist:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - name: Build from it
        run: |
          python3 -m venv "$RUNNER_TEMP/environment"
          "$RUNNER_TEMP/environment/bin/pip" install dist/*.tar.gz
      - uses: actions/upload-artifact@v6
        with:
          name: dist-source
          path: dist
          overwrite: true

  draft:
    if: github.ref_type == 'tag'
    needs: [wheel, sdist]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          pattern: dist-*
          merge-multiple: true
          path: dist
      - name: Check that the tag names the version
        run: test -f "dist/proof_runner-${GITHUB_REF_NAME#v}.tar.gz"
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
