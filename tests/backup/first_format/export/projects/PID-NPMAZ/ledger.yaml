prism_format: 1
last_numbers:
  - namespace: "project:PID-NPMAZ"
    kind: decision
    last: 2
  - namespace: "project:PID-NPMAZ"
    kind: note
    last: 9
  - namespace: "project:PID-NPMAZ"
    kind: spec
    last: 1
  - namespace: "project:PID-NPMAZ"
    kind: todo
    last: 1
