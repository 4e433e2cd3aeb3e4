import inspect
import subprocess
import sys
from importlib import metadata, resources

import maskwright as mw


def test_importing_brings_in_no_framework():
    code = "import sys, maskwright; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "maskwright._native" in modules
    assert not {"torch", "transformers", "pydantic", "llama_cpp", "mlx", "mlx_lm"} & set(modules)


def test_the_wheel_is_typed_and_versioned():
    assert resources.files(mw).joinpath("py.typed").is_file()
    assert resources.files(mw).joinpath("_native.pyi").is_file()
    assert metadata.version("maskwright") == mw.__version__
    assert "abi3" in metadata.distribution("maskwright").read_text("WHEEL")


def test_all_that_is_public_has_a_docstring():
    public = {name: getattr(mw, name) for name in mw.__all__ if not name.startswith("_")}
    members = {
        f"{name}.{member}": getattr(owner, member)
        for name, owner in public.items()
        if inspect.isclass(owner)
        for member, value in vars(owner).items()
        if not member.startswith("_") and hasattr(value, "__get__")
    }
    assert "GrammarMatcher.accept_token" in members
    assert [name for name, value in (public | members).items() if not value.__doc__] == []
