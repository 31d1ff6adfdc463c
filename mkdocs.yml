site_name: bayesmdn
site_dir: build/site
use_directory_urls: false  # so that the pages open from the folder, with no server
strict: true
validation:
  absolute_links: warn
  anchors: warn
  unrecognized_links: warn
hooks: [docs/hooks.py]
exclude_docs: |
  *.py
  __pycache__/

theme:
  name: readthedocs
  highlightjs: false  # it would come from another host
  navigation_depth: 3
extra_css: [site.css]

# Each entry is a pattern. A page goes under the first that it matches, so a new one needs no entry.
nav:
  - Start: [index.md, examples/inverse-*.md, examples/wind-*.md, examples/*.md, glossary.md]
  - Use: [models.md, data.md, files.md, targets.md, predictions.md, inverse-problems.md, verdicts.md,
          report.md, checks.md, pymc.md, scikit-learn.md, clusters.md, troubleshooting.md]
  - Reference: [api.md, cli.md, file-format.md, changelog.md]
  - Background: [method.md, sampling.md, scale.md, architecture.md, papers.md, "*"]

markdown_extensions:
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            extensions: [docs/hooks.py:Docstrings]
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            line_length: 80
            docstring_section_style: list
            docstring_options: {returns_multiple_items: false, returns_named_value: false}
            # Members that only the library itself uses. tests/test_docstrings.py reads this too.
            filters:
              - "!^_"
              - "!^(check_start|check_weights|density|draw_targets|encode|has_rows|likelihood|on_rows)$"
              - "!^(heads|least_weights|read_targets|rows|rows_counted|settle|with_alphas)$"
              - "!^(active_members|gaussians|of|of_chains|stopped|thinned)$"
              - "!^(distinct_predictions|further_reasons)$"
