"""Telling others of a burst: webhooks and VOEvents."""
