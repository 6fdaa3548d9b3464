"""Clients at work on a server whose processes are being killed. See CONTRIBUTING.md."""
