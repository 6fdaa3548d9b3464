from prism_host.masking import mask_json, mask_secrets

__all__ = ["mask_json", "mask_secrets"]
