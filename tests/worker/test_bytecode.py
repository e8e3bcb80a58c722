import os
import sys

from sabline.worker.bytecode import cache_modules


def test_only_modules_without_fresh_bytecode_are_loaded(tmp_path, monkeypatch):
    (tmp_path / "shelf" / "two").mkdir(parents=True)
    for name, text in [("__init__", ""), ("one", ""), ("two/__init__", ""), ("broken", "1 / 0")]:
        (tmp_path / "shelf" / f"{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", False)

    def loaded():
        cache_modules("shelf")
        return [name for name in ("one", "two") if sys.modules.pop(f"shelf.{name}", None)]

    assert loaded() == ["one", "two"]
    assert loaded() == []
    os.utime(tmp_path / "shelf" / "two" / "__init__.py", (1, 1))
    assert loaded() == ["two"]
    assert loaded() == []
