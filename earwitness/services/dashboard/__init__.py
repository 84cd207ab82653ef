"""The dashboard: its static files, the pictures that it shows, and the scene view as one file."""

from pathlib import Path

STATIC = Path(__file__).with_name("static")
