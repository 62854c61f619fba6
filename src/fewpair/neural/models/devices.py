"""Where networks run, and at what precision."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from fewpair.common.errors import InputError

# cuDNN's is left out. It builds a plan for each new shape, and batches of text come in hundreds of shapes.
ATTENTION_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


def find_device(name: str) -> torch.device:
    """The device called `name`, if it works. "auto" is a CUDA GPU where there is one."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"Cannot use the device '{name}' ({cause}). Try --device cpu.") from None
    return device


@contextmanager
def fast_precision(device: torch.device) -> Iterator[None]:
    """Multiply matrices in bfloat16 where the hardware can. Emulating it is far slower than float32."""
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    with torch.autocast(device.type, torch.bfloat16, enabled=is_native), sdpa_kernel(ATTENTION_KERNELS):
        yield


@contextmanager
def torch_threads(count: int | None) -> Iterator[None]:
    """PyTorch keeps its own number of threads. None leaves it as it is."""
    usual = torch.get_num_threads()
    torch.set_num_threads(count or usual)
    try:
        yield
    finally:
        torch.set_num_threads(usual)
