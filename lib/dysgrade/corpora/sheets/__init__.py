"""Tables as people save them, and the values in their cells."""
