import re

from tests.support.sandbox import ROOT


def test_the_package_data_matches_every_file_that_is_not_python():
    [listed] = re.findall(r'(?m)^"\*" = \[(.*)\]$', (ROOT / "pyproject.toml").read_text())
    packages = [path.parent for path in (ROOT / "memory").rglob("__init__.py")]
    shipped = [{path for package in packages for path in package.glob(glob)} for glob in re.findall('"(.+?)"', listed)]
    files = {path for path in (ROOT / "memory").rglob("[!.]*") if path.is_file() and path.suffix not in (".py", ".pyc")}
    assert all(shipped)
    assert set().union(*shipped) == files
