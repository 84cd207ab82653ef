"""The runtime on Ray. The loop stays with its caller, and the agents and the models are pools of actors."""

import os

# Ray reads this when it is imported.
os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
