"""When, where and on what a recording was made."""
