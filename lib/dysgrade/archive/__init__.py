"""HDF5 stores, their keys, the guard, and running work in parallel."""
