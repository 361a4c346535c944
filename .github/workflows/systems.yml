# Builds Burnish and its wheel on the three systems, and has each tune, compile and run there.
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

# Each wheel is built in the folder of the build before it, which knows where the libraries are.
env:
  CMAKE_GENERATOR: Ninja
  SKBUILD_BUILD_DIR: build

jobs:
  linux:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - run: scripts/install-packages build python
      - run: apt-get install -y dpkg-dev file xz-utils
      - run: make
      - run: scripts/smoke-test build/bin
      - run: cpack --config build/CPackConfig.cmake
      - run: scripts/pack-bundle
      - run: python3 -m venv /tmp/tools && /tmp/tools/bin/pip install auditwheel patchelf
      - run: /tmp/tools/bin/pip wheel --no-deps --wheel-dir build/wheel .
      - name: Give the wheel its manylinux tag
        run: PATH=/tmp/tools/bin:$PATH auditwheel repair --wheel-dir dist build/wheel/*.whl
      - run: scripts/smoke-test-wheel dist/*.whl
      - run: cp build/packages/*.deb build/bundle/*.tar.xz dist
      - uses: actions/upload-artifact@v4
        with:
          name: linux
          path: dist

  macos:
    runs-on: macos-15
    env:
      MACOSX_DEPLOYMENT_TARGET: "15.0" # That of Homebrew's libraries.
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: scripts/build-on-macos
      - run: scripts/smoke-test build/bin
      - run: pip install delocate && pip wheel --no-deps --wheel-dir build/wheel .
      - run: delocate-wheel --wheel-dir dist build/wheel/*.whl
      - run: scripts/smoke-test-wheel dist/*.whl
      - uses: actions/upload-artifact@v4
        with:
          name: macos
          path: dist

  windows:
    runs-on: windows-2022
    env:
      PYTHON: python
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: ilammy/msvc-dev-cmd@v1
      - run: scripts/build-on-windows.ps1
        shell: pwsh
      - run: scripts/smoke-test build/bin
      - run: pip install delvewheel && pip wheel --no-deps --wheel-dir build/wheel .
        shell: pwsh
      - run: delvewheel repair --add-path build/bin --wheel-dir dist build/wheel/*.whl
      - run: scripts/smoke-test-wheel dist/*.whl
      - uses: actions/upload-artifact@v4
        with:
          name: windows
          path: dist
