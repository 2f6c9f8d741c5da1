"""Why: the proof or the failure of one check, the solver's steps, and the graph of the κs."""
