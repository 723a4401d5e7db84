# Checks the specs of a pull request, and comments with what merging it would change.
# Nothing here writes to AWS: the daemon does that after the merge.
name: plan

on:
  pull_request:
    paths: [specs/**, .github/workflows/plan.yaml]

permissions:
  contents: read

concurrency:
  group: plan-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  validate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - &install
        name: Install ecsreconciler
        env:
          ARCHIVE_URL: ${{ vars.ECSRECONCILER_ARCHIVE_URL }}
          ARCHIVE_SHA256: ${{ vars.ECSRECONCILER_ARCHIVE_SHA256 }}
        run: |
          mkdir "$RUNNER_TEMP/bin" && cd "$RUNNER_TEMP/bin"
          curl --fail --silent --show-error --location --output archive.tar.gz "$ARCHIVE_URL"
          echo "$ARCHIVE_SHA256  archive.tar.gz" | sha256sum --check
          tar -xzf archive.tar.gz --strip-components=1
          pwd >> "$GITHUB_PATH"
      - run: ecsreconciler validate --strict -o github

  plan:
    needs: validate
    # A fork's pull request gets no OIDC token, and cannot comment.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false, fetch-depth: 2} # the merge commit, and the base as its first parent
      - *install
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.ECSRECONCILER_OBSERVE_ROLE_ARN }} # has only the observe policy
          aws-region: ${{ vars.AWS_REGION }}
      - name: Plan
        # Exit status 2 means that there are changes, which is no failure.
        run: ecsreconciler plan --base "$(git rev-parse HEAD^)" -o markdown > "$RUNNER_TEMP/plan.md" || test $? -eq 2
      - name: Comment
        if: ${{ !cancelled() }} # a plan with errors is worth reading too
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          test -s "$RUNNER_TEMP/plan.md" || exit 0
          # The marker tells our comment from those of other workflows, which have the same author.
          export MARKER='<!-- ecsreconciler plan -->'
          { echo "$MARKER"; cat "$RUNNER_TEMP/plan.md"; } > "$RUNNER_TEMP/comment.md"
          issues="repos/$GITHUB_REPOSITORY/issues"
          ids=$(gh api --paginate "$issues/$NUMBER/comments" \
            --jq '.[] | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARKER))) | .id')
          if [ -n "$ids" ]; then
            gh api --silent --method PATCH "$issues/comments/${ids%%$'\n'*}" --field "body=@$RUNNER_TEMP/comment.md"
          else
            gh api --silent --method POST "$issues/$NUMBER/comments" --field "body=@$RUNNER_TEMP/comment.md"
          fi
