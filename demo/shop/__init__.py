"""A small shop, flawed on purpose."""
