"""The commands other than `check` and `explain`."""
