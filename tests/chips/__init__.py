from tests.toolchains import missing
from treeflash.chips import CHIPS


def need_chip(name):
    for tool in CHIPS[name].tools:
        if not tool.find():
            missing(tool.name, tool.hint)
    return CHIPS[name]
