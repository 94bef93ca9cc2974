# `make docs` renders a copy of this folder that tools/stage_site.py prepares.
project:
  type: website
  render: ["**/*.ipynb", "**/*.qmd", "!downloads/"]
  resources: ["downloads/**", "assets/*.js", "assets/api.json", "assets/fonts/*"]

website:
  title: balancing_nb
  favicon: assets/icon.svg
  page-navigation: true
  search: { location: sidebar, type: textbox }
  sidebar:
    style: floating
    collapse-level: 1
    contents:
      - { text: Start here, href: index.ipynb }
      - explore.ipynb
      - section: The paper, step by step
        contents: paper/*
      - section: Beyond the paper
        contents: beyond/*
      - section: Guides
        contents: guides/*
      - section: The course
        contents:
          - { text: Overview, href: course/index.ipynb }
          - { text: "Slides 1", href: course/slides_1.qmd }
          - course/lab_1.ipynb
          - { text: "Slides 2", href: course/slides_2.qmd }
          - course/lab_2.ipynb
          - { text: "Slides 3", href: course/slides_3.qmd }
          - course/lab_3.ipynb
          - { text: "Slides 4", href: course/slides_4.qmd }
          - course/lab_4.ipynb
          - { text: "Slides 5", href: course/slides_5.qmd }
          - course/lab_5.ipynb
          - course/project.ipynb
          - course/teaching.ipynb
          - course/grading.ipynb
          - course/exercises.ipynb
          - course/figures.ipynb
      - reference/api.ipynb
      - section: Benchmarks
        contents:
          - benchmarks/accuracy.ipynb
          - benchmarks/classes.ipynb
          - benchmarks/uncertainty.ipynb
          - benchmarks/distilled.ipynb
          - benchmarks/speed.ipynb
      - section: Reference
        contents:
          - reference/symbols.ipynb
          - reference/glossary.ipynb
          - reference/references.ipynb
          - reference/replicate.ipynb
      - section: Internals
        contents: internals/*
      - reference/contributing.ipynb

lang: en
html-math-method: mathml  # needs no script, and so no other host
css: assets/maths.css
include-in-header: { text: '<script type="module" src="/assets/site.js"></script>' }
from: markdown+lists_without_preceding_blankline  # as Jupyter reads it

format:
  html:
    theme: [default, assets/site.scss]
    highlight-style: a11y
    toc: true
    html-table-processing: none
    grid: { sidebar-width: 270px, body-width: 1030px, margin-width: 190px, gutter-width: 1.2em }
