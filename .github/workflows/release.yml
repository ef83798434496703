# A tag such as v0.2.0 makes a draft release, for a maintainer to look over and publish.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        # Each builds for itself. The oldest Ubuntu gives programs that need the oldest C library.
        include:
          - { runner: ubuntu-22.04, vscode: linux-x64 }
          - { runner: ubuntu-22.04-arm, vscode: linux-arm64 }
          - { runner: macos-15-intel, vscode: darwin-x64 }
          - { runner: macos-15, vscode: darwin-arm64 }
          - { runner: windows-2025, vscode: win32-x64 }
          - { runner: windows-11-arm, vscode: win32-arm64 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@stable
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: packaging/build
      - name: Check the version, and the promise
        run: |
          test "$(target/tuned/debriefctl --version)" = "debriefctl ${GITHUB_REF_NAME#v}"
          target/tuned/debriefctl doctor --self-test
      - name: Package the VS Code extension
        working-directory: editors/vscode
        env:
          TARGET: ${{ matrix.vscode }}
        run: |
          npm ci
          npm run build
          node scripts/bundle.mjs "$TARGET" ../../target/tuned "../../target/dist/debrief-${GITHUB_REF_NAME#v}-$TARGET.vsix"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.vscode }}
          path: target/dist/*
          if-no-files-found: error

  draft:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: release
          merge-multiple: true
      - run: packaging/assemble release "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes release/*
        env:
          GH_TOKEN: ${{ github.token }}
