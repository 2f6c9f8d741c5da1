"""The logic in which `refine` states its constraints and `solve` answers them."""
