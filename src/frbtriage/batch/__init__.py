"""Classifying many bursts: on many cores, resumably, and as they arrive."""
