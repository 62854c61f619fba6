# Rails
en:
  file: &file
    open: "Open the file"
    delete: Delete the file %{name}  # a comment
    quoted: 'It''s here'
  copy: *file
  size: 12
  shown: true
  order: [:day, First, "Second"]
  help: |
    Line one
    Line two
  about: >-
    Folded
    text

    New part
  last: &last The end
