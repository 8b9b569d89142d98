"""What several stages use: shards, steps, the cohort and the branches."""
