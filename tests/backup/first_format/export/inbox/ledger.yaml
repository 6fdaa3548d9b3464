prism_format: 1
last_numbers:
  - namespace: "inbox:personal"
    kind: note
    last: 3
