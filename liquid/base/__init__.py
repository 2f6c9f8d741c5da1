"""What every layer uses: plain data, sources and spans, errors, graphs, deadlines and files."""
