"""What the stages share: opening a run, its shards and its steps."""
