# There is no `nav` here: the hook makes it from the pages that exist.
site_name: Agent Loops
site_description: Write agent loops by hand, and prove them against the SDK's tool runner.
docs_dir: course/docs
site_dir: site
exclude_docs: /recorded/

hooks:
  - course/looplab/site/hook.py

theme:
  name: material
  font: false # The reader's own fonts, so that nothing is fetched.
  favicon: assets/icon.svg
  icon:
    logo: material/sync
  features:
    - content.code.copy
    - navigation.footer
    - navigation.sections
    - navigation.top
    - search.highlight
    - search.suggest
    - toc.follow
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: custom
      accent: custom
      toggle: { icon: material/weather-night, name: Switch to the dark theme }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: custom
      accent: custom
      toggle: { icon: material/weather-sunny, name: Switch to the light theme }

plugins:
  - search:
      # Anything but a letter, a digit or `_` ends a word, so that a name inside code is found.
      separator: '(?:&#?\w+;|[^\w])+'
      fields:
        title: { boost: 6 }
  - offline # The built site also works when it is opened as files.

extra:
  generator: false
  parts: # By the number of each one's first chapter.
    1: "Part one: loops"
    5: "Part two: loops that last"
    9: "Part three: a coding agent"
  polyfills:
    - assets/iframe-worker.js # Unless one has this name, `offline` loads its own from the web.

extra_css:
  - assets/site.css
  - assets/replay.css
extra_javascript:
  - assets/site.js
  - assets/replay.js

markdown_extensions:
  - admonition
  - attr_list
  - def_list
  - md_in_html
  - tables
  - toc: { permalink: true, toc_depth: 3 }
  - pymdownx.details
  - pymdownx.highlight: { pygments_lang_class: true }
  - pymdownx.superfences
  - pymdownx.snippets: # For an instructor's own pages. The course's hold their examples.
      base_path: !relative $config_dir
      check_paths: true
      dedent_subsections: true

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
