import pytest

from earmark import microphone


@pytest.fixture(scope="session")
def fleet(tmp_path_factory):
    """Six simulated phones on one rig, and a stranger."""
    folder = tmp_path_factory.mktemp("fleet")
    microphone.simulate(folder, devices=6, repeats=10, strangers=1)
    return folder


@pytest.fixture(scope="session")
def library(fleet):
    return microphone.enroll(fleet)
