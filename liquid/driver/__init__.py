"""Taking files through the passes: programs, slices, strategies, workers and the cache."""
