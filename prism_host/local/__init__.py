"""The user's disk: git, checkouts, instruction files, editors' configuration and kit files."""
