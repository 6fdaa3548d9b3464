"""Reading a person's files for an import, so that the server never needs their disk."""
