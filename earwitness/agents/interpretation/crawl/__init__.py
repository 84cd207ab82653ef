"""The curious crawler: it explores sources, judges what it hears, and learns where to look next."""
