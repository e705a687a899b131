"""A PlatformIO hook: runs `treeflash generate` when the model file has changed, and only then.

Commit the model.sha256 that it writes, so that a fresh clone builds without treeflash.
"""

import hashlib
import shlex
import shutil
import subprocess
from pathlib import Path

from SCons.Script import DefaultEnvironment

env = DefaultEnvironment()
project = Path(env.subst("$PROJECT_DIR"))
model = project / env.GetProjectOption("custom_treeflash_model")
library = project / env.GetProjectOption("custom_treeflash_library")
options = shlex.split(env.GetProjectOption("custom_treeflash_options", "--package"))


def stop(message: str) -> None:
    print(message)
    env.Exit(1)


def regenerate() -> None:
    if not model.is_file():
        stop(f"There is no {model}. Correct custom_treeflash_model in platformio.ini.")
    stamp, digest = library / "model.sha256", hashlib.sha256(model.read_bytes()).hexdigest()
    if stamp.is_file() and stamp.read_text().strip() == digest:
        return
    # PlatformIO's own Python has no scikit-learn, so treeflash runs as a program.
    if not (treeflash := shutil.which("treeflash")):
        stop(f"{model.name} has changed, and treeflash is not on the PATH. Install it, or activate its environment.")
    if subprocess.run([treeflash, "generate", model, "-o", library, *options], cwd=project).returncode:
        stop(f"treeflash could not generate code from {model.name}.")
    stamp.write_text(f"{digest}\n")


if not env.IsCleanTarget():
    regenerate()
