"""Configuration of the local Neo4j server: ports, credentials, JVM options and neo4j.conf.

`LocalServer` calls these functions when it launches the server. The server has two ports: Bolt,
the protocol of Neo4j's drivers, and HTTP, which serves the web interface Neo4j Browser.
"""

import hashlib
import os
import secrets
import socket

import psutil

from graphkit.errors import DatabaseError

LOOPBACK_ADDRESS = "127.0.0.1"

_PASSWORD_SALT_BYTES = 32
_PASSWORD_HASH_ITERATIONS = 1024

# The maximum heap is a quarter of physical memory, within these limits.
_MAX_HEAP_FLOOR_MIB = 512
_MAX_HEAP_CEILING_MIB = 8192
_INITIAL_HEAP_MIB = 256
# The heap grows during a load, and is returned to the operating system after some idle seconds.
_MEMORY_FLAGS = (
    "+UseG1GC",
    "G1PeriodicGCInterval=15000",
    "-G1PeriodicGCInvokesConcurrent",
    "MinHeapFreeRatio=20",
    "MaxHeapFreeRatio=40",
    "+ExitOnOutOfMemoryError",
    "+UseCompactObjectHeaders",
)
# By default the JIT compiler uses as much CPU time as a first load does. These flags raise its
# thresholds and limit inlining.
_JIT_FLAGS = (
    "Tier3InvocationThreshold=1000",
    "Tier3MinInvocationThreshold=400",
    "Tier3CompileThreshold=6000",
    "Tier4InvocationThreshold=30000",
    "Tier4MinInvocationThreshold=4000",
    "Tier4CompileThreshold=60000",
    "MaxInlineLevel=4",
    "FreqInlineSize=80",
    "InlineSmallCode=600",
)


def find_free_ports(last_bolt_port: int, last_http_port: int) -> tuple[int, int]:
    """Return free Bolt and HTTP ports.

    GRAPHKIT_BOLT_PORT and GRAPHKIT_HTTP_PORT take precedence. Otherwise the previous launch's port
    (0 if there was none) is reused if it is free, or else the operating system selects one.

    Raises:
        DatabaseError: A port that an environment variable requests is invalid or in use.
    """
    # Both sockets stay open until the end, so that the two ports differ.
    with socket.socket() as bolt_socket, socket.socket() as http_socket:
        bolt_port = _bind_port(bolt_socket, "GRAPHKIT_BOLT_PORT", last_bolt_port)
        http_port = _bind_port(http_socket, "GRAPHKIT_HTTP_PORT", last_http_port)
    return bolt_port, http_port


def _bind_port(probe_socket: socket.socket, variable: str, last_port: int) -> int:
    """Bind `probe_socket` to the port in environment `variable`, `last_port` or any; return it."""
    requested_port = os.environ.get(variable)
    # Accept a port in TIME_WAIT. On Windows this option would also accept one that is in use.
    if os.name == "posix":
        probe_socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        probe_socket.bind((LOOPBACK_ADDRESS, int(requested_port or last_port)))
    except (OSError, ValueError, OverflowError) as error:
        if requested_port:
            raise DatabaseError(
                f"Port {requested_port} in {variable} is in use or not allowed. Choose another, "
                f"or unset {variable} to use any free port."
            ) from error
        probe_socket.bind((LOOPBACK_ADDRESS, 0))  # Port 0 selects any free port.
    probe_socket.listen()
    return probe_socket.getsockname()[1]


def format_auth_entry(user: str, password: str) -> str:
    """Return the line of `auth.ini` that defines the initial user.

    `neo4j-admin dbms set-initial-password` writes the same format, but takes seconds to start.
    """
    salt = secrets.token_bytes(_PASSWORD_SALT_BYTES)
    digest = salt + password.encode()
    for _ in range(_PASSWORD_HASH_ITERATIONS):
        digest = hashlib.sha256(digest).digest()
    return f"{user}:SHA-256,{digest.hex()},{salt.hex()},{_PASSWORD_HASH_ITERATIONS}:\n"


def build_java_options() -> list[str]:
    """Return the JVM's command-line options."""
    physical_mib = psutil.virtual_memory().total // 2**20
    max_heap_mib = min(max(physical_mib // 4, _MAX_HEAP_FLOOR_MIB), _MAX_HEAP_CEILING_MIB)
    return [
        # These two silence Java's warnings about libraries that use native code or `Unsafe`.
        "--enable-native-access=ALL-UNNAMED",
        "--sun-misc-unsafe-memory-access=allow",
        f"-Xmx{max_heap_mib}m",
        f"-Xms{_INITIAL_HEAP_MIB}m",
        "-XX:+IgnoreUnrecognizedVMOptions",
        *(f"-XX:{flag}" for flag in (*_MEMORY_FLAGS, *_JIT_FLAGS)),
    ]


def format_neo4j_config(bolt_port: int, http_port: int) -> str:
    """Return the text of neo4j.conf, for a server that only uses the loopback interface."""
    bolt_address = f"{LOOPBACK_ADDRESS}:{bolt_port}"
    # Without this policy Neo4j Browser loads analytics and fonts from other hosts.
    content_security_policy = (
        "default-src 'self'; script-src 'self' 'unsafe-inline' 'unsafe-eval'; style-src 'self' "
        "'unsafe-inline'; img-src 'self' data:; font-src 'self' data:; worker-src 'self' blob:; "
        f"connect-src 'self' ws://{bolt_address} http://{bolt_address}"
    )
    settings = {
        "server.default_listen_address": LOOPBACK_ADDRESS,
        "server.default_advertised_address": LOOPBACK_ADDRESS,
        "server.bolt.enabled": "true",
        "server.bolt.listen_address": f":{bolt_port}",
        "server.bolt.advertised_address": f":{bolt_port}",
        "server.http.enabled": "true",
        "server.http.listen_address": f":{http_port}",
        "server.http.advertised_address": f":{http_port}",
        # The operating system caches the same files, in memory that it can reclaim.
        "server.memory.pagecache.size": "192m",
        "server.bolt.telemetry.enabled": "false",
        # Otherwise Browser draws every relationship among a result's nodes.
        "browser.post_connect_cmd": "config {autoComplete:false}",
        "client.allow_telemetry": "false",
        "dbms.usage_report.enabled": "false",
        "dbms.fleet_manager.enabled": "false",
        # Otherwise the server broadcasts its presence on the local network.
        "server.fleet_discovery.enabled": "false",
        "server.http.x_forward.enabled": "false",
        "dbms.security.auth_enabled": "true",
        "dbms.security.allow_csv_import_from_file_urls": "false",
        "dbms.security.http_static_content_security_policy_header": content_security_policy,
        # Shortens a shutdown by 10 seconds.
        "internal.dbms.bolt.netty_server_shutdown_quiet_period_duration": "0s",
        # Minimize the disk space of the transaction logs.
        "db.tx_log.preallocate": "false",
        "db.tx_log.rotation.size": "64M",
        "db.tx_log.rotation.retention_policy": "keep_none",
    }
    lines = (f"{name}={value}\n" for name, value in settings.items())
    return "# Written by graphkit at every start.\n" + "".join(lines)
