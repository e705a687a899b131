"""Runs on a MicroPython board before anything is copied to it, and changes nothing."""

import binascii
import gc
import hashlib
import json
import os
import sys


def digest(name):
    if not (name.endswith(".py") or name.endswith(".mpy")) or os.stat(name)[0] & 0x4000:
        return ""
    sha = hashlib.sha256()
    with open(name, "rb") as file:
        while block := file.read(512):
            sha.update(block)
    return binascii.hexlify(sha.digest()).decode()


def ours():
    try:
        with open("treeflash.json") as file:
            return json.load(file)
    except (OSError, ValueError):
        return {}


# A program may have left another folder current, but main.py is looked for at the top.
if sys.platform.startswith("esp"):
    os.chdir("/")
gc.collect()
disk = os.statvfs(".")
found = {
    "machine": getattr(sys.implementation, "_machine", ""),
    "version": sys.implementation.version[:2],
    "heap": gc.mem_free() + gc.mem_alloc(),
    "free": disk[1] * disk[4],
    "files": {name: digest(name) for name in os.listdir()},
    "ours": ours(),
}
print("\nsurvey", json.dumps(found))
