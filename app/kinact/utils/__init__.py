"""Array types, atomic writes, paths, names, the clock, addresses and console output."""
