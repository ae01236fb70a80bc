"""Protections that a setting or an option turns off."""
