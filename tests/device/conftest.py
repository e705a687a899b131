import pytest

from tests.firmware import shapes
from tests.firmware.benches import LANGS, build_host, write_project
from tests.firmware.desk import Desk
from treeflash.device.serial import session


@pytest.fixture(scope="session")
def load_firmware(tmp_path_factory):
    """Starts a model's firmware on a desk. Each project is built once."""
    projects = {}

    def load(desk, lang, model, **choices):
        key = (lang, model.ir.id, repr(choices))
        if key not in projects:
            projects[key] = write_project(tmp_path_factory.mktemp(lang), model, "stick-lite-v3", lang=lang, **choices)
            if lang == "c":
                build_host(projects[key])
        return desk.load(projects[key] / "host") if lang == "c" else desk.load_micropython(projects[key])

    return load


@pytest.fixture
def desk():
    with Desk() as desk:
        yield desk


@pytest.fixture(params=LANGS)
def ship_board(request, desk, load_firmware):
    return load_firmware(desk, request.param, shapes.ship())


@pytest.fixture
def impatient(monkeypatch):
    """For boards that will never answer."""
    monkeypatch.setattr(session, "GREETING_SECONDS", 0.3)
