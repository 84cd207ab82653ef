"""What each kind of source is like, and what it is doing."""
