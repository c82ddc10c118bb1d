"""Helpers that the value tests share."""
