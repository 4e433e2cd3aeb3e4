# Builds the release files on each system, tries those for the runner's own architecture, and keeps
# them as artifacts. It publishes nothing.
name: Release files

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
          - runner: ubuntu-24.04
            native: x86_64-unknown-linux-gnu
            other: aarch64-unknown-linux-gnu
          - runner: macos-15
            native: aarch64-apple-darwin
            other: x86_64-apple-darwin
          - runner: windows-2025
            native: x86_64-pc-windows-msvc
    runs-on: ${{ matrix.runner }}
    env:
      NATIVE: ${{ matrix.native }}
      OTHER: ${{ matrix.other }}
    steps:
      - name: Keep line ends, and the links to the licences
        run: |
          git config --global core.autocrlf false
          git config --global core.symlinks true
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install binutils for Arm
        if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes binutils-aarch64-linux-gnu
      - name: Add the other target
        if: matrix.other
        run: rustup target add "$OTHER"

      - run: packaging/release dist

      - name: Try the wheel
        run: |
          python -m pip install numpy
          python -m pip install --no-index --only-binary :all: --find-links dist maskwright
          python packaging/check_wheel.py
      - name: Try the C archive
        run: |
          mkdir prefix
          tar -xzf dist/libmaskwright-*-"$NATIVE".tar.gz -C prefix --strip-components 1
          cmake -S examples/cpp -B build -DCMAKE_PREFIX_PATH="$PWD/prefix" \
            -DCMAKE_BUILD_TYPE=Release -DCMAKE_RUNTIME_OUTPUT_DIRECTORY_RELEASE="$PWD/prefix/bin"
          cmake --build build --config Release
          prefix/bin/sampler
          prefix/bin/sampler-static

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ runner.os }}
          path: dist
          if-no-files-found: error
