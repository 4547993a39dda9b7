"""Installation of Java and Neo4j's jars into the user's cache, without root access or prompts.

`LocalServer` calls `ensure_java` and `ensure_jars` before each launch of the local Neo4j server.
The jars come from Maven Central, pinned by `neo4j.lock`. If the system has no supported Java,
rattler, a conda client library, installs a private JDK from conda-forge.
"""

import asyncio
import hashlib
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
lazy import rattler

from graphkit.errors import DownloadError
from graphkit.utils import directories, download, progress
from graphkit.utils.parallel import map_in_threads, run_in_background

# Neo4j 2026.10 supports only Java 21 and 25, and `build_java_options` requires 25.
JAVA_VERSION = 25
JAR_LOCKFILE = Path(__file__).with_name("neo4j.lock")

_MAVEN_CENTRAL_URL = "https://repo.maven.apache.org/maven2"
_DOWNLOAD_THREAD_COUNT = 8
_LOCKFILE_DIGEST_LENGTH = 12  # Hexadecimal digits.
_JAVA_TIMEOUT_SECONDS = 60
# Where conda-forge's openjdk package puts `java`, on POSIX and on Windows.
_JDK_BIN_DIRECTORIES = "lib/jvm/bin", "Library/lib/jvm/bin", "Library/bin"
# An empty file in the private JDK's directory. Without it, the installation counts as interrupted.
_INSTALLED_MARKER_NAME = "complete"
_JAVA_ADVICE = f"Install JDK {JAVA_VERSION} yourself, or set NEO4J_URI to use an external server."


@dataclass(frozen=True)
class _Jar:
    """A jar's path in a Maven repository, its local path, and its expected SHA-256 digest."""

    repository_path: str
    local_path: Path
    checksum: str

    def is_installed(self) -> bool:
        path = self.local_path
        return path.exists() and download.compute_sha256(path) == self.checksum


def ensure_jars(lockfile: Path = JAR_LOCKFILE) -> Path:
    """Download the jars in `lockfile` that are missing or corrupt, and return their directory.

    Neo4j is licensed under the GPL, so it is downloaded and never bundled.
    """
    lockfile_text = lockfile.read_text(encoding="utf-8")
    lockfile_digest = hashlib.sha256(lockfile_text.encode()).hexdigest()[:_LOCKFILE_DIGEST_LENGTH]
    # Each lockfile has its own directory, because every jar in it goes on the class path.
    directory = directories.get_cache_directory() / f"neo4j-{lockfile_digest}"
    jars = [
        _parse_lockfile_line(line, directory)
        for line in lockfile_text.splitlines()
        if not line.startswith("#")
    ]
    # Check before locking, because a complete cache may be read-only.
    if not all(jar.is_installed() for jar in jars):
        directory.mkdir(parents=True, exist_ok=True)
        with FileLock(directory / "fetching.lock"):
            if missing_jars := [jar for jar in jars if not jar.is_installed()]:
                _download_jars(missing_jars)
    return directory


def _parse_lockfile_line(line: str, directory: Path) -> _Jar:
    """Parse `SHA256 group:artifact:version[:classifier]`.

    Examples:
        >>> jar = _parse_lockfile_line("9f86d0 org.neo4j:kernel:5.1", Path("jars"))
        >>> jar.repository_path, jar.local_path.as_posix()
        ('org/neo4j/kernel/5.1/kernel-5.1.jar', 'jars/org.neo4j.kernel-5.1.jar')
    """
    checksum, coordinates = line.split()
    group, artifact, version, *classifier = coordinates.split(":")
    file_name = "-".join([artifact, version, *classifier]) + ".jar"
    repository_path = f"{group.replace('.', '/')}/{artifact}/{version}/{file_name}"
    return _Jar(repository_path, directory / f"{group}.{file_name}", checksum)


def _download_jars(jars: list[_Jar]) -> None:
    """Download `jars` in parallel and verify their checksums, replacing any corrupt copies."""
    repository_url = (os.environ.get("GRAPHKIT_MAVEN_URL") or _MAVEN_CENTRAL_URL).rstrip("/")

    def download_jar(jar: _Jar) -> None:
        url = f"{repository_url}/{jar.repository_path}"
        download.download_file(client, url, jar.local_path, checksum=jar.checksum)

    for jar in jars:
        jar.local_path.unlink(missing_ok=True)
    description = "Fetching Neo4j Community (about 170 MB, once)"
    try:
        with (
            progress.show_progress(description) as update_progress,
            download.create_http_client() as client,
        ):
            downloads = map_in_threads(download_jar, jars, thread_count=_DOWNLOAD_THREAD_COUNT)
            for completed_count, _ in enumerate(downloads, 1):
                update_progress(completed_count, len(jars))
    except DownloadError as error:
        raise DownloadError(
            f"Neo4j could not be fetched. {error} Run the command again to resume, set "
            "GRAPHKIT_MAVEN_URL to a mirror of Maven Central, or set NEO4J_URI to use an external "
            "server."
        ) from error


def ensure_java(needs_compiler: bool = False) -> str:
    """Return the path of a supported `java`, downloading a private JDK if the system has none.

    Args:
        needs_compiler: Require a JDK and not only a runtime, to run a `.java` source file.
    """
    java_home = os.environ.get("JAVA_HOME")
    if java_home and (java := _find_supported_java(f"{java_home}/bin", needs_compiler)):
        return java
    if java := _find_supported_java(search_path=None, needs_compiler=needs_compiler):
        return java

    jdk_directory = directories.get_cache_directory() / "java"
    if java := _find_private_java(jdk_directory):
        return java
    _install_private_java(jdk_directory)
    if java := _find_private_java(jdk_directory):
        return java
    raise DownloadError(f"The Java in {jdk_directory} does not run on this system. {_JAVA_ADVICE}")


def _install_private_java(jdk_directory: Path) -> None:
    jdk_directory.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(jdk_directory.with_suffix(".lock")):
        if _find_private_java(jdk_directory):  # Another process has installed it meanwhile.
            return
        shutil.rmtree(jdk_directory, ignore_errors=True)
        _download_java(jdk_directory)
        # Write the marker first, so that an interrupt during the deletion keeps the JDK.
        (jdk_directory / _INSTALLED_MARKER_NAME).touch()
        shutil.rmtree(_get_package_cache_directory(jdk_directory), ignore_errors=True)


def _find_private_java(jdk_directory: Path) -> str | None:
    """Return the `java` in `jdk_directory` if its installation finished and it runs."""
    if not (jdk_directory / _INSTALLED_MARKER_NAME).exists():
        return None
    search_path = os.pathsep.join(
        str(jdk_directory / directory) for directory in _JDK_BIN_DIRECTORIES
    )
    return _find_supported_java(search_path)


def _find_supported_java(search_path: str | None, needs_compiler: bool = False) -> str | None:
    """Return the first `java` in `search_path` (by default PATH) if it has `JAVA_VERSION`."""
    java = shutil.which("java", path=search_path)
    if java is None:
        return None
    # Java prints no version if a requested module is missing.
    module_options = ["--add-modules=jdk.compiler"] if needs_compiler else []
    try:
        process = subprocess.run(
            [java, *module_options, "-version"], capture_output=True, timeout=_JAVA_TIMEOUT_SECONDS
        )
    except OSError, subprocess.TimeoutExpired:
        return None
    # Captures the major version: 25 in `openjdk version "25.0.3"`.
    version_match = re.search(rb'version "([0-9]+)', process.stderr)
    return java if version_match and int(version_match[1]) == JAVA_VERSION else None


def _get_package_cache_directory(jdk_directory: Path) -> Path:
    """Return the directory of rattler's downloads, which are needed only for the installation."""
    return jdk_directory.with_name("java-packages")


def _download_java(jdk_directory: Path) -> None:
    """Install conda-forge's OpenJDK into a new conda environment at `jdk_directory`."""
    package_cache = _get_package_cache_directory(jdk_directory)

    async def install_packages() -> None:
        packages = await rattler.solve(
            [os.environ.get("GRAPHKIT_CONDA_CHANNEL") or "conda-forge"],
            [f"openjdk {JAVA_VERSION}.*"],
            gateway=rattler.Gateway(cache_dir=package_cache / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(packages, jdk_directory, cache_dir=package_cache, show_progress=False)

    try:
        # Use another thread, because a notebook's main thread already runs an event loop.
        with (
            progress.show_progress("Fetching Java (about 180 MB, once)"),
            run_in_background(lambda: asyncio.run(install_packages())) as future,
        ):
            future.result()
    except Exception as error:  # rattler's errors have no common base class.
        reason = str(error).strip().partition("\n")[0]
        raise DownloadError(
            f"Java could not be fetched ({reason}). Try again. {_JAVA_ADVICE}"
        ) from error
