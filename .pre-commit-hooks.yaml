- id: sergeant
  name: Sergeant
  description: Reviews what the staged change introduces.
  entry: sergeant pr-review --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
