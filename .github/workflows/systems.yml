# Builds Burnish on the three systems, and has it tune, compile and run there.
name: Systems

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  linux:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - run: scripts/install-packages build
      - run: make
      - run: scripts/smoke-test build/bin

  macos:
    runs-on: macos-15
    steps:
      - uses: actions/checkout@v4
      - run: scripts/build-on-macos
      - run: scripts/smoke-test build/bin

  windows:
    runs-on: windows-2022
    steps:
      - uses: actions/checkout@v4
      - uses: ilammy/msvc-dev-cmd@v1
      - run: scripts/build-on-windows.ps1
        shell: pwsh
      - run: scripts/smoke-test build/bin
