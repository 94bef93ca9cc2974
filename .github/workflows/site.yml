name: Publish the site

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read
  pages: read

concurrency: pages

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
          cache: pip
          cache-dependency-path: requirements/pins.txt
      - uses: quarto-dev/quarto-actions/setup@v2
        with:
          version: 1.9.38
      - id: address
        uses: actions/configure-pages@v5
      - run: make docs
        env:
          SITE_URL: ${{ steps.address.outputs.base_url }}
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _docs

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v5
