"""One file for each table of `make bench`."""
