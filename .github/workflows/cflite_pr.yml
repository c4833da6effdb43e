name: ClusterFuzzLite on a pull request

on:
  pull_request:

concurrency:
  group: cflite-${{ github.ref }}
  cancel-in-progress: true

permissions:
  contents: read
  # The corpus and earlier builds are kept as artifacts.
  actions: read

jobs:
  fuzz:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - name: Build the fuzz targets
        uses: google/clusterfuzzlite/actions/build_fuzzers@v1
        with:
          language: c++
          sanitizer: address
          github-token: ${{ secrets.GITHUB_TOKEN }}
          # A change of the tree's version shows in no target's coverage.
          keep-unaffected-fuzz-targets: true

      - name: Run them
        uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        with:
          mode: code-change
          sanitizer: address
          fuzz-seconds: 300
          github-token: ${{ secrets.GITHUB_TOKEN }}
