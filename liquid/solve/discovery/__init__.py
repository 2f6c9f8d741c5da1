"""Candidates beyond the user's qualifiers. The fixpoint checks whatever is proposed here."""
