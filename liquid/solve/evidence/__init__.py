"""What a solution shows: certificates, unsat cores, and where a fact was lost."""
