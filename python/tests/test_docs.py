import re
import shutil

import pytest
from helpers import DATA


@pytest.mark.parametrize("page", ["README.md", "python.md"])
def test_the_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(DATA, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"^```python\n(.*?)^```", (DATA / page).read_text(), re.DOTALL | re.MULTILINE)
    assert examples
    exec("\n".join(examples), {})  # noqa: S102
