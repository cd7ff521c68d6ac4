site_name: mutuality
site_description: Measure how much variables tell about each other.
site_dir: build/site
use_directory_urls: false  # so that the built pages open from disk

theme:
  name: material
  font: false  # no request to a font service
  features: [navigation.sections, navigation.footer, content.code.copy]

markdown_extensions:
  - pymdownx.superfences
  - pymdownx.highlight:
      extend_pygments_lang:
        - {name: python, lang: pycon}

validation:
  omitted_files: warn
  anchors: warn

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 3
            inherited_members: true
            members_order: source
            separate_signature: true
            show_root_full_path: false
            show_root_heading: true
            show_source: false
            docstring_section_style: list

nav:
  - index.md
  - Using it:
      - tutorial.md
      - tables.md
      - single-cells.md
      - time-series.md
      - networks.md
      - maps.md
      - synergy.md
      - results.md
      - estimators.md
      - input.md
      - command-line.md
      - dask.md
      - migrating.md
      - limits.md
  - Methods:
      - methods.md
      - default-estimator.md
      - significance.md
      - papers.md
  - Benchmarks:
      - accuracy.md
      - reliability.md
      - speed.md
  - Reference:
      - api.md
      - architecture.md
