"""Hashes, ciphers and random numbers that do not protect what they are meant to."""
