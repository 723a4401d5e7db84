# Deploys an image that has been pushed, and fails unless it runs to completion.
# An application's workflow calls this one after its build; see docs/ci.md.
name: deploy

on:
  workflow_call:
    inputs:
      service: {type: string, required: true, description: "The service, as cluster/name"}
      container: {type: string, required: true, description: The container's name}
      image: {type: string, required: true, description: "Its image, with a tag that is never reused or a digest"}

permissions:
  id-token: write

# One at a time, so that an older image cannot go last.
concurrency:
  group: deploy-${{ inputs.service }}
  cancel-in-progress: false

jobs:
  deploy:
    runs-on: ubuntu-latest
    timeout-minutes: 35 # more than deploy's own 30, so that it can say where it stood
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
      - name: Deploy
        env:
          SERVICE: ${{ inputs.service }}
          CONTAINER: ${{ inputs.container }}
          IMAGE: ${{ inputs.image }}
        run: ecsreconciler deploy "$SERVICE" --image "$CONTAINER=$IMAGE"
