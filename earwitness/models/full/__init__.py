"""The published checkpoints that upgrade slots of the `compact` set."""
