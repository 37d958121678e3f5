"""What users call: whole runs, results folders and config files."""
