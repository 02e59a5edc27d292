# Builds and tries the packages for a tag such as v0.1.0, and attaches them to a draft release.
# Nothing goes to PyPI or npm.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Check that the tag is the crate's version
        run: grep --fixed-strings --line-regexp "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - uses: ./.github/actions/set-up
      - run: scripts/package
      # The other runners come with Google Chrome. Playwright supplies a Chromium for Arm that is not a snap.
      - name: Install a browser
        if: runner.os == 'Linux' && runner.arch == 'ARM64'
        run: |
          npm ci --no-audit --no-fund
          npx playwright-core install --with-deps --no-shell chromium
          echo "BROWSE_BROWSER_PATH=$(node --print 'require("playwright-core").chromium.executablePath()')" >> "$GITHUB_ENV"
      - run: scripts/try-packages
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.runner }}
          path: |
            dist/*.tar.gz
            dist/*.whl
          if-no-files-found: error

  release:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - name: Make one npm package for all the platforms
        run: scripts/package --npm dist/*.tar.gz
      - run: scripts/try-packages
      - name: Write the checksums
        working-directory: dist
        run: sha256sum browse* > SHA256SUMS
      - name: Make a draft release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes
