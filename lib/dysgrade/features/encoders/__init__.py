"""An encoder turns speech into states."""
