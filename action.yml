name: hllcheck
description: Check a Redis-compatible HyperLogLog for conformance, or fuzz it.

inputs:
  command:
    description: conform or fuzz.
    default: conform
  target:
    description: What to test, as hllcheck takes it. Several go one to a line.
    required: true
  base:
    description: >-
      A target whose findings do not fail the job, or "none". By default, on a pull request or in a merge
      queue, it is the same target in the commit that the change is merged into, if hllcheck builds or runs
      it from source.
    default: auto
  baseline:
    description: A file of known findings, which do not fail the job.
    default: ""
  arguments:
    description: More options, quoted as in a shell, such as "--time 300". Nothing is expanded.
    default: ""
  location:
    description: >-
      FILE or FILE:LINE of your repository, on which all results are shown. By default each is shown on
      its own line, or else on a file that the target names, the baseline or the workflow.
    default: ""
  upload-sarif:
    description: "Send the results to code scanning. It needs the permission security-events: write."
    default: "true"
  artifact:
    description: >-
      The name of an artifact with the reports and the cases. There is none by default, since a case
      may show a vulnerability.
    default: ""

outputs:
  status:
    description: 0 nothing to act on, 1 findings, 2 bad input, 3 not checked in full.
    value: ${{ steps.check.outputs.status }}
  reports:
    description: The folder with report.json, report.xml, report.html, report.sarif and the cases.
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

    # Saved at once, so that a job that fails does not build it again.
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

    # A repository without code scanning refuses the upload, which is no result of the check.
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
