"""Whole runs, results folders and notebook display."""
