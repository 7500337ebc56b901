name: kubectl karp lint
description: Check Karpenter and instance-manager manifests, annotate the pull request, and post what it does to the nodes.
branding: {icon: check-circle, color: blue}

inputs:
  paths:
    description: Files or folders, one a line.
    default: "."
  karpenter-version:
    description: The provider's release. By default, what the config or the repo pins.
    default: ""
  fail-on:
    description: error, warning or never.
    default: error
  fail-on-skip:
    description: With true, fail when anything but a placeholder was not checked.
    default: "false"
  verbose:
    description: With true, log each file that is read or left, and each program that runs.
    default: "false"
  sarif-file:
    description: Also write a SARIF report here.
    default: ""
  plan:
    description: With true, write the plan of a pull request to the job summary.
    default: "false"
  comment:
    description: With true, also keep the plan in one comment. It needs the permission to write to pull requests.
    default: "false"
  comment-key:
    description: Tells the comments apart where several jobs post a plan.
    default: ""
  base:
    description: The git revision that the plan compares with. By default, what the pull request is merged into.
    default: ""
  fail-on-replace:
    description: With true, fail when the plan replaces nodes, or may.
    default: "false"
  fail-on-loss:
    description: With true, fail when the plan deletes a pool, strands pods or brings an error, or may.
    default: "false"
  release:
    description: The release to download, such as v0.1.0. By default, the tag that the action is used at.
    default: ""
  token:
    description: The token that posts the comment.
    default: ${{ github.token }}

# Inputs pass through the environment, so that the shell never reads them as code.
runs:
  using: composite
  steps:
    - name: Check the switches
      shell: bash
      env:
        FAIL_ON_SKIP: ${{ inputs.fail-on-skip }}
        VERBOSE: ${{ inputs.verbose }}
        PLAN: ${{ inputs.plan }}
        COMMENT: ${{ inputs.comment }}
        FAIL_ON_REPLACE: ${{ inputs.fail-on-replace }}
        FAIL_ON_LOSS: ${{ inputs.fail-on-loss }}
      # A gate that is set to `yes` or `True` would be off without a word.
      run: |
        for name in FAIL_ON_SKIP VERBOSE PLAN COMMENT FAIL_ON_REPLACE FAIL_ON_LOSS; do
          case "${!name}" in
            true | false | "") ;;
            *) echo "::error::The input $(echo "$name" | tr 'A-Z_' 'a-z-') takes true or false." && exit 2 ;;
          esac
        done
    - name: Install kubectl-karp unless it is on PATH
      shell: bash
      env:
        KARP_REPOSITORY: ${{ github.action_repository }}
        KARP_RELEASE: ${{ inputs.release || github.action_ref }}
      run: '"$GITHUB_ACTION_PATH/scripts/action/install"'
    - name: Lint
      shell: bash
      env:
        KARP_PATHS: ${{ inputs.paths }}
        KARP_VERSION: ${{ inputs.karpenter-version }}
        KARP_FAIL_ON: ${{ inputs.fail-on }}
        KARP_FAIL_ON_SKIP: ${{ inputs.fail-on-skip }}
        KARP_VERBOSE: ${{ inputs.verbose }}
        KARP_SARIF: ${{ inputs.sarif-file }}
      run: |
        args=(--output github "--fail-on=$KARP_FAIL_ON")
        [ -z "$KARP_VERSION" ] || args+=("--karpenter-version=$KARP_VERSION")
        [ -z "$KARP_SARIF" ] || args+=("--report=sarif=$KARP_SARIF")
        [ "$KARP_FAIL_ON_SKIP" != true ] || args+=(--fail-on-skip)
        [ "$KARP_VERBOSE" != true ] || args+=(--verbose)
        args+=(--)
        while IFS= read -r path; do
          [ -z "$path" ] || args+=("$path")
        done <<< "$KARP_PATHS"
        kubectl-karp lint "${args[@]}"
    - name: Plan
      # A reviewer needs the plan most when the lint has failed.
      if: ${{ !cancelled() && (inputs.plan == 'true' || inputs.comment == 'true' || inputs.fail-on-replace == 'true' || inputs.fail-on-loss == 'true') }}
      shell: bash
      env:
        KARP_PATHS: ${{ inputs.paths }}
        KARP_VERSION: ${{ inputs.karpenter-version }}
        KARP_VERBOSE: ${{ inputs.verbose }}
        KARP_FAIL_ON_SKIP: ${{ inputs.fail-on-skip }}
        KARP_FAIL_ON: ${{ inputs.fail-on }}
        KARP_FAIL_ON_REPLACE: ${{ inputs.fail-on-replace }}
        KARP_FAIL_ON_LOSS: ${{ inputs.fail-on-loss }}
        KARP_BASE: ${{ inputs.base }}
        KARP_COMMENT: ${{ inputs.comment }}
        KARP_COMMENT_KEY: ${{ inputs.comment-key }}
        KARP_TOKEN: ${{ inputs.token }}
      run: '"$GITHUB_ACTION_PATH/scripts/action/plan"'
