"""The armoury: one folder an officer."""
