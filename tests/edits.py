"""Editing a program's source, as a researcher would in a checkout."""

import inspect
import sys
import textwrap

import pyro
import pyro.distributions as dist
import torch


def edit(monkeypatch, owner, name, *replacements):
    """Replace each old text with the new one that follows it, in the function `owner.name`."""
    original = vars(owner)[name]
    function = getattr(original, "func", original)
    source = textwrap.dedent(inspect.getsource(function))
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        assert old in source
        source = source.replace(old, new)
    namespace = vars(sys.modules[function.__module__]) | {"pyro": pyro, "dist": dist, "torch": torch}
    exec(source, namespace)
    if hasattr(namespace[name], "__set_name__"):
        namespace[name].__set_name__(owner, name)
    monkeypatch.setattr(owner, name, namespace[name])
