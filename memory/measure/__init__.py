"""Running the pipeline on prompts from elsewhere, to see what it would do."""
