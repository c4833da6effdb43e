name: fuzz

on:
  pull_request:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: fuzz-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  campaign:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 120
    env:
      FUZZ_SECONDS: ${{ github.event_name == 'pull_request' && 120 || 3600 }}
    steps:
      # A cache is found only with the compression that it was saved with, and the tests install zstd.
      - run: apt-get update && apt-get install --yes --no-install-recommends ca-certificates git zstd

      - uses: actions/checkout@v5

      - name: Restore the newest corpus
        uses: actions/cache/restore@v5
        with:
          path: build/campaign
          key: campaign-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: campaign-

      - name: Fuzz
        run: ci/campaign "$FUZZ_SECONDS" --seed "$GITHUB_RUN_NUMBER"

      # Also after a finding or a timeout, so that no fuzzing is lost.
      - name: Keep the corpus
        if: always() && github.event_name != 'pull_request'
        uses: actions/cache/save@v5
        with:
          path: build/campaign
          key: campaign-${{ github.run_id }}-${{ github.run_attempt }}

      - name: Keep the findings
        if: failure()
        uses: actions/upload-artifact@v6
        with:
          name: findings
          retention-days: 14
          path: |
            build/campaign-*.json
            build/campaign/*/findings

  slow-tests:
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 120
    steps:
      - run: apt-get update && apt-get install --yes --no-install-recommends bzip2 ca-certificates curl git

      - uses: actions/checkout@v5

      # With CI set, a test that needs it fails without it.
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none

      - run: ci/test -m slow
