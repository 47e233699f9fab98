"""What was inferred, for people and for programs."""
