"""What any program needs: errors, tables, whole files, format versions, locks, workers and progress."""
