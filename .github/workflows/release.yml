name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read

jobs:
  install:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup update stable && scripts/check-install

  build:
    strategy:
      matrix:
        include:
          - {runner: ubuntu-latest, target: x86_64-unknown-linux-musl}
          - {runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl}
          - {runner: macos-latest, target: aarch64-apple-darwin}
          - {runner: macos-latest, target: x86_64-apple-darwin}
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y musl-tools
      - run: |
          rustup update stable
          rustup target add "$TARGET"
          scripts/release archive dist "$TARGET"
      # The Linux programs are static, so one wheel serves glibc and musl.
      - if: runner.os == 'Linux'
        run: pipx run maturin build --profile dist --target "$TARGET" --out dist --compatibility manylinux2014 musllinux_1_1
      - if: runner.os != 'Linux'
        run: pipx run maturin build --profile dist --target "$TARGET" --out dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/*

  publish:
    needs: [install, build]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - working-directory: editors/vscode
        run: npm ci && npm run package && mv kubectl-karp.vsix ../../dist
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          scripts/release krew dist "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
          gh release create "$GITHUB_REF_NAME" --generate-notes dist/* scripts/install scripts/post-plan
