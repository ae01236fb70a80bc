"""Checks a reviewer's claims against the code, so that none can be made up."""
