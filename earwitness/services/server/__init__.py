"""The HTTP server: its queue of jobs, its API and its guard."""
