"""A stand-in for a GPU: tensors that hold real values on the CPU, and obey CUDA's rules about devices.

PyTorch's own fake tensors hold no values, so no fit can run on them.
"""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils import _device
from torch.utils._pytree import tree_leaves

GPU, CPU = torch.device("cuda", 0), torch.device("cpu")
# These take tensors from either device, and give one on the device of the first.
MAY_MIX = ("copy_", "expand_as", "_has_compatible_shallow_copy_type")


class FakeCuda(TorchFunctionMode):
    """The device is marked on a tensor's storage, which its views share. Backward passes go unchecked."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), function.__name__
        if name == "__get__":
            return _attribute(function, args[0])
        if name in ("to", "cpu", "cuda"):
            return _moved(name, *args, **kwargs)
        given = _tensors(args, kwargs)
        if name in ("numpy", "__array__") and _on_gpu(args[0]):
            raise TypeError("can't convert cuda:0 device type tensor to numpy")
        asked = kwargs.get("device")
        if asked is None and function in _device._device_constructors():
            asked = _device.CURRENT_DEVICE
        if asked is None:
            there = _common_device(name, args, kwargs, given)
        else:
            there, kwargs["device"] = torch.device(asked).type == "cuda", CPU
        result = function(*args, **kwargs)
        if isinstance(result, torch.Tensor) and asked is not None and any(result is old for old in given):
            return _placed(result, there)
        old = {id(tensor.untyped_storage()) for tensor in given}
        for tensor in _tensors(result):
            if id(tensor.untyped_storage()) not in old:
                tensor.untyped_storage().on_gpu = there
        return result


@contextmanager
def fake_cuda() -> Iterator[None]:
    """One CUDA device, whose random numbers are the CPU's."""
    with pytest.MonkeyPatch.context() as patch, FakeCuda():
        patch.setattr(torch.cuda, "device_count", lambda: 1)
        patch.setattr(torch.cuda, "device", nullcontext)
        patch.setattr(torch.cuda, "manual_seed", torch.default_generator.manual_seed)
        patch.setattr(torch.cuda, "get_rng_state", lambda device: torch.get_rng_state())
        patch.setattr(torch.cuda, "set_rng_state", lambda state, device: torch.set_rng_state(state))
        yield


def _tensors(*nested):
    return [leaf for leaf in tree_leaves(nested) if isinstance(leaf, torch.Tensor)]


def _on_gpu(tensor):
    return getattr(tensor.untyped_storage(), "on_gpu", False)


def _attribute(getter, tensor):
    name, there = getter.__self__.__name__, _on_gpu(tensor)
    if name in ("device", "is_cuda", "is_cpu"):
        return {"device": GPU if there else CPU, "is_cuda": there, "is_cpu": not there}[name]
    value = getter(tensor)
    if name == "grad" and value is not None:
        value.untyped_storage().on_gpu = there
    return value


def _moved(name, tensor, *args, **kwargs):
    if args and isinstance(args[0], torch.Tensor):
        return _placed(_placed(tensor, _on_gpu(args[0])).to(args[0].dtype), _on_gpu(args[0]), copy=False)
    device, dtype = (
        torch._C._nn._parse_to(*args, **kwargs)[:2] if name == "to" else (torch.device(name), None)
    )
    there = _on_gpu(tensor) if device is None else device.type == "cuda"
    return _placed(_placed(tensor, there).to(dtype or tensor.dtype), there, copy=False)


def _placed(tensor, there, copy=True):
    if _on_gpu(tensor) != there:
        tensor = tensor.clone() if copy else tensor
        tensor.untyped_storage().on_gpu = there
    return tensor


def _common_device(name, args, kwargs, given):
    """Whether the result is on the GPU. Only indices, and single numbers that are read, may be on the CPU."""
    if not any(map(_on_gpu, given)):
        return False
    if name in MAY_MIX:
        return _on_gpu(args[0])
    indexing = name in ("__getitem__", "__setitem__")
    in_place = name.endswith("_") and not name.endswith("__") or name in ("__iadd__", "__imul__", "__isub__")
    whole = _tensors(args[:1] if indexing or in_place or name in ("stack", "cat") else (), kwargs.get("out"))
    read = _tensors(args[2:]) if indexing else given
    if not all(map(_on_gpu, [*whole, *(tensor for tensor in read if tensor.dim())])):
        raise RuntimeError(f"{name}: expected all tensors to be on the same device, but found cuda:0 and cpu")
    return True
