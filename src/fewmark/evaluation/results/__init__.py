"""Typed results. Everything that a report shows is stored here, and needs no fitted model."""
