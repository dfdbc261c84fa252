name: CI

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
    inputs:
      matrix:
        description: Seed matrix to sweep
        type: choice
        options: [core, promotion]
        default: core

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  CARGO_TERM_COLOR: always
  MATRIX: ${{ inputs.matrix || 'core' }}

jobs:
  check:
    name: ${{ matrix.script }}
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        script: [lint, test, bits, burn]
    steps:
      - uses: actions/checkout@v5
      # Pinned, since each new clippy brings new warnings.
      - uses: dtolnay/rust-toolchain@1.95.0
        with:
          components: clippy, rustfmt
      - uses: mamba-org/setup-micromamba@v3
        if: matrix.script == 'lint' || matrix.script == 'bits'
      - uses: Swatinem/rust-cache@v2
        with:
          key: ${{ matrix.script }}
      - run: ci/${{ matrix.script }}

  # Every later job runs this one binary, so all their records have one fingerprint.
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: Swatinem/rust-cache@v2
      - run: cargo build --locked --release --package proofs
      - uses: actions/upload-artifact@v6
        with:
          name: proofs
          path: target/release/proofs
          retention-days: 7
          overwrite: true

  smoke:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/proofs
      - run: ci/smoke bin/proofs
      - run: bin/proofs gate --matrix core
      - run: bin/proofs gate --matrix ablations
      - run: ci/browser bin/proofs

  # In the Debian whose Slurm the script is written for. Ubuntu's is newer, and wants other cgroups.
  slurm:
    runs-on: ubuntu-24.04
    container: rust:1.95-bookworm
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: Swatinem/rust-cache@v2
      - run: cargo build --locked --release --package proofs
      - run: ci/slurm target/release/proofs

  # The oldest Rust that the manual promises, with the features of the wheel.
  minimum-rust:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: dtolnay/rust-toolchain@1.92.0
      - run: cargo check --locked --workspace --features store

  standalone:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v3
      - uses: Swatinem/rust-cache@v2
      - run: cargo build --locked --release --package proof-runner --package proof-blas --features store
      - run: ci/python target/release/proof-runner
      - run: ci/examples target/release/proof-runner

  # "Re-run all jobs" drops the artifacts of earlier attempts, and any miss in them. This job never
  # fails, so it runs again only then, and the jobs that judge records can tell.
  attempt:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    outputs:
      oldest: ${{ steps.note.outputs.oldest }}
    steps:
      - id: note
        run: echo "oldest=$GITHUB_RUN_ATTEMPT" >> "$GITHUB_OUTPUT"

  shard:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/proofs
      - run: ci/shard bin/proofs "$MATRIX" "$SHARD" "$RUNNER_TEMP/results"
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
      # Each attempt keeps its own artifact, so that rerunning a shard cannot erase a miss.
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: records-${{ matrix.shard }}-attempt-${{ github.run_attempt }}
          path: ${{ runner.temp }}/results

  gate:
    # It runs after a dead shard too, to name the missing cells.
    if: ${{ !cancelled() && needs.shard.result != 'skipped' }}
    needs: [attempt, shard]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
      - run: ci/every-attempt "$OLDEST"
        env:
          OLDEST: ${{ needs.attempt.outputs.oldest }}
      - uses: ./.github/actions/proofs
      - uses: actions/download-artifact@v7
        with:
          pattern: records-*
          merge-multiple: true
          path: ${{ runner.temp }}/results
      - run: >-
          bin/proofs --results "$RUNNER_TEMP/results" gate --matrix "$MATRIX"
          --junit junit.xml --summary "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: junit
          path: junit.xml
          overwrite: true

  # Set the repository variable GPU_RUNNER to the label of a runner with an NVIDIA GPU.
  gpu:
    if: vars.GPU_RUNNER != '' && (github.event_name == 'schedule' || github.event_name == 'workflow_dispatch')
    needs: attempt
    runs-on: ${{ vars.GPU_RUNNER }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: ci/every-attempt "$OLDEST"
        env:
          OLDEST: ${{ needs.attempt.outputs.oldest }}
      - uses: actions/download-artifact@v7
        with:
          pattern: gpu-records-*
          merge-multiple: true
          path: ${{ runner.temp }}/results
      - run: cargo build --locked --release --package proofs --features cuda
      - run: cargo build --locked --release --manifest-path examples/burn/Cargo.toml --target-dir target/burn-example --features cuda
      - run: ci/gpu target/release/proofs "$RUNNER_TEMP/results"
        env:
          BURN_EXAMPLE: target/burn-example/release/example-burn
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: gpu-records-attempt-${{ github.run_attempt }}
          path: ${{ runner.temp }}/results

  # Publishes the committed evidence. Set the repository's Pages source to "GitHub Actions".
  site:
    if: github.event_name == 'push'
    needs: [check, smoke, standalone]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: read
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/proofs
      - run: bin/proofs report --out "$RUNNER_TEMP/site"
      - uses: actions/upload-pages-artifact@v5
        with:
          path: ${{ runner.temp }}/site
      - id: deploy
        uses: actions/deploy-pages@v5
