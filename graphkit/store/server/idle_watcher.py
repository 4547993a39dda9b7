"""A small process that runs as long as the local server does, and stops it when it is idle.

Usage: python -m graphkit.store.server.idle_watcher SERVER_PID IDLE_TIMEOUT_SECONDS
"""

import sys

from graphkit.store.server.local_server import LocalServer

if __name__ == "__main__":
    LocalServer().stop_when_idle(pid=int(sys.argv[1]), idle_seconds=float(sys.argv[2]))
