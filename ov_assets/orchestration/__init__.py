"""The asset graph, what is stale in it, and its translation to Dagster."""
