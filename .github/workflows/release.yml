name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    env:
      MACOSX_DEPLOYMENT_TARGET: "10.15"
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - run: rustup default 1.100
      - run: cargo test --locked
      - run: packaging/pack
      - name: Check that the tag is the version
        run: test "v$(target/release/toolbang --version | cut -d' ' -f2)" = "$GITHUB_REF_NAME"
      - run: packaging/try
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.runner }}
          path: dist/

  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
      # Every platform makes the same launcher package, so one copy is kept.
      - run: mkdir .assets && for file in ./*/*; do cp "$file" .assets; done && cd .assets && sha256sum -- * >../SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes .assets/* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
