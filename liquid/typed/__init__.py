"""ML types, scopes and the typed tree: all that later passes know of a front end."""
