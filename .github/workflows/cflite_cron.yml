name: ClusterFuzzLite corpus and coverage

on:
  schedule:
    - cron: "23 6 * * 0"
  workflow_dispatch:

permissions:
  contents: read
  # The corpus and earlier builds are kept as artifacts.
  actions: read

jobs:
  prune:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - name: Build the fuzz targets
        uses: google/clusterfuzzlite/actions/build_fuzzers@v1
        with:
          language: c++
          sanitizer: address
          github-token: ${{ secrets.GITHUB_TOKEN }}

      - name: Run them
        uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        with:
          mode: prune
          sanitizer: address
          fuzz-seconds: 600
          github-token: ${{ secrets.GITHUB_TOKEN }}

  coverage:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - name: Build the fuzz targets
        uses: google/clusterfuzzlite/actions/build_fuzzers@v1
        with:
          language: c++
          sanitizer: coverage
          github-token: ${{ secrets.GITHUB_TOKEN }}

      - name: Run them
        uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        with:
          mode: coverage
          sanitizer: coverage
          fuzz-seconds: 600
          github-token: ${{ secrets.GITHUB_TOKEN }}
