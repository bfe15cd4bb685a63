"""File formats, one module for each. Readers only read: they give a Recording or a Waterfall as the file has it."""

from frbtriage.io.opening import consecutive, is_raw, is_text_array
from frbtriage.io.opening import open_file as open

__all__ = ["consecutive", "is_raw", "is_text_array", "open"]
