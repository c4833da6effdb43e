"""The real servers that the tests run on."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from servers import Server
from support import debian


@pytest.fixture(scope="session")
def redis():
    """Debian's redis-server, which has the 2025 fix."""
    return debian("binary")


@pytest.fixture(scope="session")
def _conda():
    """Required by tests of versions that only conda-forge has."""
    if not any(shutil.which(name) for name in ("micromamba", "mamba", "conda")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs micromamba, mamba or conda")


@pytest.fixture
def scratch():
    """A TMPDIR of its own, short enough for unix sockets."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@pytest.fixture
def start(redis):
    """Starts servers that last as long as the test."""
    started = []

    def start_one(*flags, program=redis, **options):
        started.append(Server(program, *flags, **options))
        return started[-1]

    yield start_one
    for server in started:
        server.close()
