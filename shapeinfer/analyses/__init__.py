"""What is read off a solution: the sizes that a program accepts, and what it costs."""
