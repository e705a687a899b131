"""Reads skops files. They are held to the same list as pickles, which is narrower than what skops itself trusts."""

import io
import json
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from treeflash.loading import allowed, versions
from treeflash.loading.allowed import NotAllowed, Use

# Each kind of node in the archive's schema, and what it may name. The first kinds call what they name.
_NODES = {
    **dict.fromkeys(
        ("DictNode", "DefaultDictNode", "ListNode", "SetNode", "TupleNode", "SliceNode", "JsonNode", "BytesNode"),
        (Use.BUILDER, Use.INGREDIENT),
    ),
    **dict.fromkeys(
        ("BytearrayNode", "NdArrayNode", "MaskedArrayNode", "DTypeNode", "RandomStateNode", "RandomGeneratorNode"),
        (Use.BUILDER, Use.INGREDIENT),
    ),
    **dict.fromkeys(("TreeNode", "LossNode"), (Use.BUILDER,)),
    **dict.fromkeys(("TypeNode", "FunctionNode"), tuple(Use)),
    "ObjectNode": (Use.OBJECT,),
}


def read(content: bytes, path: Path, trust: bool) -> Any | None:
    import skops.io

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if "schema.json" not in archive.namelist():
            return None
        schema = archive.read("schema.json")
    versions.check(schema, path, trust)
    if not trust:
        for node in _nodes(json.loads(schema)):
            _check(node)
    return skops.io.loads(content, trusted=skops.io.get_untrusted_types(data=content))


def _nodes(schema: Any) -> Iterator[dict[str, Any]]:
    waiting = [schema]
    while waiting:
        if isinstance(part := waiting.pop(), dict):
            if "__loader__" in part:
                yield part
            waiting += part.values()
        elif isinstance(part, list):
            waiting += part


def _check(node: dict[str, Any]) -> None:
    module, name, loader = node["__module__"], node["__class__"], node["__loader__"]
    if loader == "PartialNode" and node["content"]["func"]["__class__"] == "check_array":
        return
    found, use = allowed.find(module, name)
    # skops imports the module that the file gives, so that must be the listed object's own.
    if use not in _NODES.get(loader, ()) or getattr(sys.modules.get(module), name, None) is not found:
        raise NotAllowed(ascii(f"{module}.{name} as a {loader}")[1:-1])
    if loader == "ObjectNode" and node.get("content") and node["content"]["__loader__"] != "JsonNode":
        allowed.check_attributes(found, node["content"]["content"])
