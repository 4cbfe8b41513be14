import os
import sys

import pytest
from selection import touches_blender


@pytest.fixture(scope="session")
def human(tmp_path_factory):
    """A file with Rigify's human, which is slow to generate, so a run's workers share it."""
    from control_rigs import save_rigify

    folder = tmp_path_factory.getbasetemp()
    path = (folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder) / "rigify_human.blend"
    if not path.exists():
        save_rigify(tmp_path_factory.mktemp("rigify") / "human.blend").replace(path)
    return path


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except OSError as error:
        if getattr(error, "winerror", None) == 1314:
            pytest.skip("Windows makes symbolic links only in Developer Mode")
        raise


def pytest_sessionfinish(session, exitstatus):
    session.config.exit_status = int(exitstatus)


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    # Blender as a module can hang on the way out.
    if "bpy" in sys.modules and hasattr(config, "exit_status"):
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(config.exit_status)


@pytest.hookimpl(tryfirst=True)  # before `-m` chooses
def pytest_collection_modifyitems(items):
    for item in items:
        if touches_blender(item.path):
            item.add_marker("blender")
