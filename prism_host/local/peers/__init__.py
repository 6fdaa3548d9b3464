"""Reading the stores of other memory tools. They are only ever read."""
