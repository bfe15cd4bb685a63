"""What people look at: the report and figures."""
