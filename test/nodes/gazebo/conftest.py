import pytest


@pytest.fixture
def assert_good_scan():
    def check(figures):
        print(figures)
        assert (figures["state"], figures["contacts"]) == ("complete", 0)
        assert figures["coverage"] >= 0.95
        assert figures["occupied_within_a_voxel"] >= 0.98

    return check
