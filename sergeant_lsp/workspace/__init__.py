"""Files, settings files, git and patches."""
