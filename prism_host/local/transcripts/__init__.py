"""Editors' transcripts: `finding` locates them, `formats` reads them, and `turns` sifts them."""
