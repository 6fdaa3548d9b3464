"""The kit's documents: records that stay out of memory until a person approves them."""
