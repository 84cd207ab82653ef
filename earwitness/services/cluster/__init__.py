"""The runtime on Ray. The loop stays with its caller, and the agents and the models are pools of actors."""

import os

# Ray reads these when it is imported. Without the first, a late call would start a new Ray after the end.
os.environ.setdefault("RAY_ENABLE_AUTO_CONNECT", "0")
os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
