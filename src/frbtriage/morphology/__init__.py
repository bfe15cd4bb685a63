"""The morphological types, and the classifier that tells them apart."""
