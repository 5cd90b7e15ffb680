import pytest

from harness.testing import check_tracker


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_it_keeps_the_contract(weights, device):
    check_tracker(f"sam2-fast:weights={weights},side=64,precision=float32", device)
