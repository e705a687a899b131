"""A PlatformIO hook: runs `treeflash generate` when the model, an option or a file that one names has changed.

Commit the model.sha256 that it writes, so that a fresh clone builds without treeflash.
"""

import hashlib
import os
import shlex
import shutil
import subprocess
from pathlib import Path

from SCons.Script import DefaultEnvironment

env = DefaultEnvironment()
project = Path(env.subst("$PROJECT_DIR"))
model_name = env.GetProjectOption("custom_treeflash_model")
model = project / model_name
library = project / env.GetProjectOption("custom_treeflash_library")
options = shlex.split(env.GetProjectOption("custom_treeflash_options", "--package"))


def stop(message: str) -> None:
    print(message)
    env.Exit(1)


def fingerprint() -> str:
    """The command's arguments, and the digest of each file among them, such as the model and its scaler."""
    lines = [shlex.join([model_name, *options])]
    for argument in (model_name, *options):
        name = argument.partition("=")[2] if argument.startswith("--") else argument
        if os.path.isfile(project / name):  # noqa: PTH113 (Path.is_file raises on a long list of names)
            content = (project / name).read_bytes()
            if b"\0" not in content:  # Git may change a text file's line endings
                content = content.replace(b"\r\n", b"\n")
            lines.append(f"{hashlib.sha256(content).hexdigest()}  {name}")
    return "\n".join(lines) + "\n"


def regenerate() -> None:
    if not model.is_file():
        stop(f"There is no {model}. Correct custom_treeflash_model in platformio.ini.")
    stamp, inputs = library / "model.sha256", fingerprint()
    if stamp.is_file() and stamp.read_text("utf-8") == inputs:
        return
    # PlatformIO's own Python has no scikit-learn, so treeflash runs as a program.
    if not (treeflash := shutil.which("treeflash")):
        stop("The model or its options have changed, and treeflash is not on the PATH. Install or activate it.")
    if subprocess.run([treeflash, "generate", model, "-o", library, *options], cwd=project).returncode:
        stop(f"treeflash could not generate code from {model.name}.")
    stamp.write_text(inputs, "utf-8")


if not env.IsCleanTarget():
    regenerate()
