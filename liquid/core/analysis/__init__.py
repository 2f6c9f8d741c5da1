"""Static analyses of core programs: effects, escape, value flow, use and slicing."""
