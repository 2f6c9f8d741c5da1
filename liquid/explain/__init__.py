"""Why did it hold or fail? Findings, proofs and fixes, in the user's own words."""
