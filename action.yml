name: hllcheck
description: Check a Redis-compatible HyperLogLog for conformance, or fuzz it.

inputs:
  command:
    description: The hllcheck command to run, "conform" or "fuzz".
    default: conform
  target:
    description: The server or library to test, written as on hllcheck's command line. Put each target on its own line.
    required: true
  base:
    description: >-
      A target to compare with, or "none". Findings that the base also has do not fail the job. The default
      applies to a single source:, library: or adapter: target in a pull request or a merge queue. The base
      is then the same target in the commit that the change is merged into.
    default: auto
  baseline:
    description: The path of a baseline file. The findings that it lists do not fail the job.
    default: ""
  arguments:
    description: More options for hllcheck, quoted as in a shell, such as "--time 300". Variables and wildcards are not expanded.
    default: ""
  location:
    description: >-
      A FILE or FILE:LINE in your repository, at which code scanning shows all findings. By default, each
      finding is shown at its own source line. A finding without a source line is shown on a file of the
      target, on the baseline file or on the workflow file.
    default: ""
  upload-sarif:
    description: "Whether to upload the findings to GitHub code scanning. The upload needs the permission security-events: write."
    default: "true"
  artifact:
    description: >-
      Upload the reports and the case files as an artifact with this name. By default, no artifact is
      uploaded, because a case file may reveal a vulnerability.
    default: ""

outputs:
  status:
    description: >-
      The exit status of hllcheck. 0 means nothing to act on, 1 means findings, 2 means invalid input,
      and 3 means that the check is incomplete.
    value: ${{ steps.check.outputs.status }}
  reports:
    description: The folder with report.json, report.xml, report.html, report.sarif and the case files.
    value: ${{ steps.check.outputs.reports }}

runs:
  using: composite
  steps:
    - id: keys
      shell: bash
      run: '"$GITHUB_ACTION_PATH/ci/action" keys'
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        MATRIX: ${{ toJSON(matrix) }}

    - id: program
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/hllcheck/program
        key: ${{ steps.keys.outputs.program }}

    - shell: bash
      run: '"$GITHUB_ACTION_PATH/ci/action" install'
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_TARGET: ${{ inputs.target }}

    # The program is cached before the check runs, so that a failed job does not have to build it again.
    - if: steps.program.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/hllcheck/program
        key: ${{ steps.keys.outputs.program }}

    - if: inputs.command == 'fuzz'
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/hllcheck/campaign
        key: ${{ steps.keys.outputs.campaign }}${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ steps.keys.outputs.campaign }}

    - id: check
      shell: bash
      run: '"$GITHUB_ACTION_PATH/ci/action" check'
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_BASE: ${{ inputs.base }}
        BASE_COMMIT: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_LOCATION: ${{ inputs.location }}

    # No later run could read a cache that a pull request or a merge queue saved.
    - if: inputs.command == 'fuzz' && github.event_name != 'pull_request' && github.event_name != 'merge_group'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/hllcheck/campaign
        key: ${{ steps.keys.outputs.campaign }}${{ github.run_id }}-${{ github.run_attempt }}

    # The upload fails in a repository without code scanning. That must not fail the job.
    - if: inputs.upload-sarif == 'true' && steps.check.outputs.sarif != ''
      continue-on-error: true
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.check.outputs.sarif }}
        category: ${{ steps.keys.outputs.category }}

    - if: inputs.artifact != ''
      uses: actions/upload-artifact@v6
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.check.outputs.reports }}

    - shell: bash
      run: '"$GITHUB_ACTION_PATH/ci/action" conclude'
      env:
        STATUS: ${{ steps.check.outputs.status }}
