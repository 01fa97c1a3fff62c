- id: toolbang-check
  name: toolbang check
  description: Finds mistakes in agent tools, skills and settings. Needs toolbang on PATH.
  entry: toolbang check
  language: system
  files: (^|/)(\.agents/|AGENTS\.md$)
  pass_filenames: false
