name: Release

# A tag such as v0.2.0 makes a draft release. Run by hand, it only builds and tests.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: rustup default 1.95.0
      - name: Build the command
        run: |
          cargo install --locked --path . --root installed
          installed/bin/tautline verify rope-sphere --backend cpu
          mkdir -p dist "tautline-$TARGET"
          cp installed/bin/* LICENSE-* README.md "tautline-$TARGET"
          tar --create --gzip --file "dist/tautline-$TARGET.tar.gz" "tautline-$TARGET"
        env:
          CARGO_PROFILE_RELEASE_STRIP: "true"
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          rust-toolchain: 1.95.0
          manylinux: "2_28"
          args: --out dist
      # A runner need not have a graphics adapter, so the tests that draw or use `gpu` are left out.
      - name: Test the wheel
        run: |
          pip install pytest dist/*.whl
          pytest bindings/python/tests -k "not (gpu or picture or kernel or main_job or docs or size)"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  release:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY" --notes "See CHANGELOG.md."
        env:
          GH_TOKEN: ${{ github.token }}
