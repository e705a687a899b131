"""The root platformio.ini, and the example model that it builds. Refresh them: python -m tests.firmware.example"""

import treeflash
from tests.models import ROOT, wisconsin_tree
from treeflash.device.hardware.boards import BOARDS
from treeflash.device.project.environments import repository_ini
from treeflash.device.project.planning import generated_c
from treeflash.device.project.setup import Choices, plan_setup
from treeflash.support.output import write_files


def example_model():
    return treeflash.convert(wisconsin_tree(), "wisconsin")


def example_files():
    model = example_model()
    generated = generated_c(model, plan_setup(model, None, Choices(alerts=["malignant"])), model.generate().files)
    files = {f"firmware/{name}": text for name, text in generated.items()}
    return {"platformio.ini": repository_ini(BOARDS, default="v3"), **files}


if __name__ == "__main__":
    write_files(ROOT, example_files())
