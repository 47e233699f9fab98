"""The custom forms of each dialect. A module is imported when a file first uses its dialect."""
