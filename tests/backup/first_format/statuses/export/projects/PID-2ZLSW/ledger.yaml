prism_format: 1
last_numbers:
  - namespace: "project:PID-2ZLSW"
    kind: decision
    last: 11
  - namespace: "project:PID-2ZLSW"
    kind: todo
    last: 1
