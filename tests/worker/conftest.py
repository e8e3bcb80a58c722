import pytest

from sabline.worker import launch
from tests.worker.escaped import BOOT


@pytest.fixture(scope="module")
def escaped():
    """For this module, workers run plain Python."""
    launch.stop()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(launch, "BOOT", BOOT)
        yield
        launch.stop()
