"""What is its type? Solutions, as refinement types in the user's own words."""
