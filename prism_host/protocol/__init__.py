"""What the server and its clients must agree on: arguments, errors, limits and headers."""

# How clients spell an optional argument that they leave out.
UNSET = (None, "", "null")

# Ends the label of a record that the code disagrees with.
DOUBTED = " [doubted]"

HEARTBEAT_SECONDS = 30

PID_PATTERN = "PID-[A-Z0-9]{5}"
