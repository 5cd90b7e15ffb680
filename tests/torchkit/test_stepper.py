import numpy as np
import pytest
import torch
from support.graphs import imitate_graphs

from harness.torchkit.crops import Cropper, Window
from harness.torchkit.stepper import Stepper

SIDE = 32
WINDOW = Window(np.zeros((48, 64, 3), np.uint8), [(0, 0, 9, 9)])


@pytest.fixture(params=["cpu", "imitated graphs", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request, monkeypatch):
    if request.param == "imitated graphs":
        imitate_graphs(monkeypatch)
    return torch.device("cuda" if request.param == "cuda" else "cpu")


def stepper_of(compute, device):
    return Stepper(compute, Cropper(SIDE, device, False), torch.half if device.type == "cuda" else torch.float)


def counters(count, device):
    return [(torch.tensor([float(number)], device=device),) for number in range(count)]


def test_running_out_of_memory_shrinks_the_batch(device):
    def add_one(crops, numbers, total):
        if len(crops) > 4:
            raise torch.OutOfMemoryError
        return numbers, (total + 1,)

    stepper = stepper_of(add_one, device)
    results, memories = stepper([WINDOW] * 10, [[n] for n in range(10)], counters(10, device))
    assert stepper.largest_batch == 4
    assert results == [[n] for n in range(10)]
    assert [float(total) for (total,) in memories] == list(range(1, 11))


@pytest.mark.gpu
@pytest.mark.parametrize("only_in_capture", [False, True])
def test_a_batch_that_the_gpu_cannot_hold_shrinks(only_in_capture):
    _, total_bytes = torch.cuda.mem_get_info()

    def greedy(crops, numbers, total):
        if len(crops) > 8 and (torch.cuda.is_current_stream_capturing() or not only_in_capture):
            torch.empty(2 * total_bytes, dtype=torch.uint8, device="cuda")
        return total, (total + 1,)

    stepper, memories = stepper_of(greedy, torch.device("cuda")), counters(20, "cuda")
    for step in range(2):
        results, memories = stepper([WINDOW] * 20, memories=memories)
        assert results == [[n + step] for n in range(20)]
    assert stepper.largest_batch == 8


def test_memory_that_is_passed_through_stays_with_its_target(device):
    stepper = stepper_of(lambda _, numbers, kept: (kept, (kept,)), device)
    stepped = [stepper([WINDOW], memories=[memory])[1][0] for memory in counters(3, device)]
    assert [float(kept) for (kept,) in stepped] == [0, 1, 2]


def test_a_targets_memory_does_not_keep_the_batchs_alive(device):
    stepper = stepper_of(lambda _, numbers, total: (total, (total + 1,)), device)
    _, ((total,), *_) = stepper([WINDOW] * 7, memories=counters(7, device))
    assert total.untyped_storage().nbytes() == total.nbytes


def test_each_target_gets_its_own_memory_in_any_company(device):
    def swap_and_add(crops, numbers, first, second):
        return first * 2, (second, first + numbers)

    stepper, rng = stepper_of(swap_and_add, device), np.random.default_rng(0)
    memories = [(counter, counter + 100) for (counter,) in counters(40, device)]
    expected = [(n, n + 100) for n in range(40)]
    for count in rng.choice([1, 1, 3, 4, 9, 40], 30):
        chosen = rng.permutation(40)[:count].tolist()
        for _ in range(2):
            results, updated = stepper([WINDOW] * count, [[n] for n in chosen], [memories[n] for n in chosen])
            assert results == [[2 * expected[n][0]] for n in chosen]
            for n, memory in zip(chosen, updated, strict=True):
                memories[n], expected[n] = memory, (expected[n][1], expected[n][0] + n)
