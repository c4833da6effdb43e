name: ClusterFuzzLite builds

# A pull request fails only for a crash that the newest of these builds does not have.
on:
  push:
    branches: [main]
  # They are artifacts, which expire.
  schedule:
    - cron: "7 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - name: Build the fuzz targets, and keep them
        uses: google/clusterfuzzlite/actions/build_fuzzers@v1
        with:
          language: c++
          sanitizer: address
          upload-build: true
