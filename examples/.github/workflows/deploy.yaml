# Deploys an image that has been pushed, and fails unless it runs to completion.
# An application's workflow calls this one after its build; see docs/ci.md.
name: deploy

on:
  workflow_call:
    inputs:
      service: {type: string, required: true, description: "The service, as cluster/name"}
      container: {type: string, required: true, description: The container's name}
      image: {type: string, required: true, description: "Its image, with a tag that is never reused or a digest"}
      migration: {type: string, default: "", description: "The family of a Task to run first with the image, such as prod-api-migrate"}

permissions:
  id-token: write

# One at a time, so that an older image cannot go last.
concurrency:
  group: deploy-${{ inputs.service }}
  cancel-in-progress: false

jobs:
  deploy:
    runs-on: ubuntu-latest
    timeout-minutes: 65 # more than the two steps' own 30, so that each can say where it stood
    steps:
      - name: Install ecsreconciler
        env:
          ARCHIVE_URL: ${{ vars.ECSRECONCILER_ARCHIVE_URL }}
          ARCHIVE_SHA256: ${{ vars.ECSRECONCILER_ARCHIVE_SHA256 }}
        run: |
          mkdir "$RUNNER_TEMP/bin" && cd "$RUNNER_TEMP/bin"
          curl --fail --silent --show-error --location --output archive.tar.gz "$ARCHIVE_URL"
          echo "$ARCHIVE_SHA256  archive.tar.gz" | sha256sum --check
          tar -xzf archive.tar.gz --strip-components=1
          pwd >> "$GITHUB_PATH"
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.ECSRECONCILER_DEPLOY_ROLE_ARN }} # has only the deploy policy
          aws-region: ${{ vars.AWS_REGION }}
      - name: Migrate # if this fails, nothing is deployed
        if: inputs.migration != ''
        env:
          SERVICE: ${{ inputs.service }}
          MIGRATION: ${{ inputs.migration }}
          CONTAINER: ${{ inputs.container }}
          IMAGE: ${{ inputs.image }}
        run: ecsreconciler run-task "${SERVICE%/*}/$MIGRATION" --like "$SERVICE" --image "$CONTAINER=$IMAGE"
      - name: Deploy
        env:
          SERVICE: ${{ inputs.service }}
          CONTAINER: ${{ inputs.container }}
          IMAGE: ${{ inputs.image }}
        run: ecsreconciler deploy "$SERVICE" --image "$CONTAINER=$IMAGE"
