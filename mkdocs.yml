site_name: frbtriage
site_description: Which fast radio bursts deserve telescope time?
use_directory_urls: false  # so that the site opens from a disk too
theme:
  name: readthedocs
  highlightjs: false
markdown_extensions: [tables, fenced_code]
validation:
  anchors: warn
  omitted_files: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            merge_init_into_class: true
nav:
  - index.md
  - Walk-throughs:
      - night.md
      - campaign.md
      - one-burst.md
      - catalogue.md
  - Reference:
      - columns.md
      - formats.md
      - lists.md
      - search.md
      - classifier.md
      - anomalies.md
      - measurement.md
      - physics.md
      - triage.md
      - report.md
      - running.md
      - population.md
      - repeaters.md
      - training.md
      - python.md
      - api.md
      - troubleshooting.md
  - Evidence:
      - figures.md
      - model-card.md
  - architecture.md
