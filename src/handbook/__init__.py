"""The handbook: its site, and the demonstrations that need no table of the reader's."""
