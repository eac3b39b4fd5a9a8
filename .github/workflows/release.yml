name: Release

# Each platform's binary is built once. The tests run against it, every package holds the same bytes,
# and publishing builds nothing.
on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  check:
    uses: ./.github/workflows/ci.yml

  build:
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - if: runner.os == 'Linux'
        run: sudo apt-get update -qq && sudo apt-get install -qq -y rpm
      - run: packaging/release.py
      - name: Install the archive as the tag's version
        run: PAIRMUX_RELEASE_URL=dist PAIRMUX_VERSION="$GITHUB_REF_NAME" PAIRMUX_INSTALL_DIR="$RUNNER_TEMP" ./install.sh
      - name: Run the tests against the installed binary
        run: PAIRMUX_TEST_BINARY="$RUNNER_TEMP/pairmux" tests/run
      - uses: actions/upload-artifact@v4
        with:
          name: packages-${{ matrix.os }}
          path: |
            dist/*.tar.gz
            dist/*.whl
            dist/*.deb
            dist/*.rpm
          if-no-files-found: error

  publish:
    needs: [check, build]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          pattern: packages-*
          merge-multiple: true
          path: dist
      - run: packaging/release.py --index-only --url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
      - run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --notes-file CHANGELOG.md
        env:
          GH_TOKEN: ${{ github.token }}
