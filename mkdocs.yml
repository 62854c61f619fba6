site_name: fewpair
site_description: Learn to translate, rewrite and classify text from a few examples and plenty of unpaired text
strict: true
use_directory_urls: false  # So that the pages open from the disk, without a server.
exclude_docs: |
  *.py
  __pycache__/

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # The theme would load its fonts from another site.
  features: [content.code.copy, navigation.footer, navigation.sections, navigation.tabs]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false

nav:
  - Home: index.md
  - Tutorials:
      - tutorials/book.md
      - tutorials/app-strings.md
      - tutorials/survey.md
      - tutorials/parts.md
  - How-to guides:
      - Translating:
          - how-to/train-a-translator.md
          - how-to/choose-sources.md
          - how-to/translate.md
          - how-to/sync.md
          - how-to/word-lists.md
          - how-to/update-a-translator.md
          - how-to/localise.md
          - how-to/train-a-network.md
          - how-to/pretrained.md
          - how-to/chat-model.md
          - how-to/unpaired.md
      - Rewriting:
          - how-to/normalise-spelling.md
          - how-to/summarise.md
          - how-to/gloss.md
          - how-to/change-style.md
          - how-to/decipher.md
      - Classifying:
          - how-to/train-a-classifier.md
          - how-to/classify.md
          - how-to/multi-label.md
          - how-to/new-classes.md
          - how-to/sentence-encoder.md
          - how-to/update-a-classifier.md
          - how-to/themes.md
          - how-to/shares.md
          - how-to/scikit-learn.md
      - Measuring and improving:
          - how-to/evaluate.md
          - how-to/check.md
          - how-to/rerank.md
          - how-to/curve.md
          - how-to/suggest.md
          - how-to/review.md
      - Deploying:
          - how-to/serve.md
          - how-to/export.md
          - scaling.md
  - Concepts:
      - concepts/counts.md
      - concepts/networks.md
      - concepts/large-models.md
      - concepts/classifiers.md
      - fmae.md
      - concepts/terms.md
  - Reference:
      - reference/commands.md
      - reference/config.md
      - reference/python.md
      - reference/nn.md
      - reference/results.md
      - reference/scores.md
      - reference/files.md
      - reference/formats.md
      - reference/protected.md
      - reference/model-format.md
  - Project:
      - Benchmarks:
          - benchmarks/index.md
          - benchmarks/translation.md
          - benchmarks/checking.md
          - benchmarks/corrections.md
          - benchmarks/surveys.md
          - benchmarks/shares.md
          - benchmarks/classifiers.md
          - benchmarks/large-models.md
          - benchmarks/networks.md
          - benchmarks/files.md
          - benchmarks/speed.md
      - papers.md
      - reproductions.md
      - architecture.md
