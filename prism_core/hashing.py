from prism_host.protocol.hashing import digest

__all__ = ["digest"]
