"""Installation of Java and of Neo4j's jars."""

import hashlib
import os

import pytest

from graphkit.errors import DownloadError
from graphkit.store.server import install

JAR_PATH = "/org/toy/core/1.0/core-1.0.jar"


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("GRAPHKIT_CACHE", str(tmp_path))


def create_fake_java(java_home, version):
    (java_home / "bin").mkdir(parents=True)
    program = java_home / "bin/java"
    program.write_text(f"#!/bin/sh\necho 'openjdk version \"{version}\"' >&2\n")
    program.chmod(0o755)


def test_ensure_jars_verifies_downloaded_and_cached_jars(
    provider_server, monkeypatch, write_file, tmp_path
):
    monkeypatch.setenv("GRAPHKIT_MAVEN_URL", provider_server.url)
    lockfile = write_file("toy.lock", f"{hashlib.sha256(b'jar').hexdigest()}  org.toy:core:1.0\n")

    provider_server.files[JAR_PATH] = b"another jar"
    with pytest.raises(DownloadError, match=r"checksum.*GRAPHKIT_MAVEN_URL"):
        install.ensure_jars(lockfile)
    assert list(tmp_path.rglob("*.jar")) == []

    provider_server.files[JAR_PATH] = b"jar"
    (jar,) = install.ensure_jars(lockfile).glob("*.jar")
    jar.write_bytes(b"corrupt")
    install.ensure_jars(lockfile)
    assert jar.read_bytes() == b"jar"


@pytest.mark.skipif(os.name != "posix", reason="uses a shell script as `java`")
@pytest.mark.parametrize(
    ("system_version", "expected_path"),
    [
        ("21.0.8", "java/lib/jvm/bin/java"),
        ("25.0.3", "system/bin/java"),
        ("26", "java/lib/jvm/bin/java"),
    ],
)
def test_ensure_java_downloads_only_if_the_system_version_is_unsupported(
    tmp_path, monkeypatch, system_version, expected_path
):
    create_fake_java(tmp_path / "system", system_version)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path / "system"))
    monkeypatch.setenv("PATH", str(tmp_path / "system/bin"))
    monkeypatch.setattr(
        install, "_download_java", lambda prefix: create_fake_java(prefix / "lib/jvm", "25")
    )

    assert install.ensure_java() == str(tmp_path / expected_path)
