name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    name: make ${{ matrix.target }}, Python ${{ matrix.python }}, ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: test, python: "3.14", os: ubuntu-latest }
          - { target: test, python: "3.15", os: ubuntu-latest }
          - { target: test, python: "3.15", os: macos-latest }
          - { target: test-site, python: "3.14", os: ubuntu-latest }
          - { target: test-install, python: "3.14", os: ubuntu-latest }
    steps:
      - uses: actions/checkout@v7
      - if: matrix.target == 'test-install'
        id: newest
        uses: actions/setup-python@v7
        with:
          python-version: "3.15"
          update-environment: false
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: requirements/pins.txt
      - if: matrix.target == 'test-site'
        uses: quarto-dev/quarto-actions/setup@v2
        with:
          version: 1.9.38
      - run: make ${{ matrix.target }}
        env:
          CHROMIUM: google-chrome
          NEWEST_PYTHON: ${{ steps.newest.outputs.python-path }}
