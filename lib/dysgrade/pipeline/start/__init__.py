"""Before any stage: read the corpus, pass the guard, and take the lock of the run."""
