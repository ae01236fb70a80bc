"""What the code around a call says about it: its names, its conditions and its uses."""
