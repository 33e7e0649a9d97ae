"""The one YAML reader, for files as people type them."""

import re
from pathlib import Path
from typing import Any

import yaml

from beag_core.errors import InputError
from beag_core.paths import user_path

MAX_BYTES = 1_000_000
MAX_VALUES = 200_000
MAX_DEPTH = 50


class _Loader(yaml.SafeLoader):
    def scan_to_next_token(self) -> None:
        """PyYAML refuses every tab. YAML forbids only those that indent."""
        super().scan_to_next_token()
        while self.peek() == "\t":
            indents = self.allow_simple_key and not self.flow_level
            while self.peek() in " \t":
                self.forward()
            if indents and self.peek() not in "#\r\n\0":
                raise _fault("indented with a tab; use spaces", self.get_mark())
            super().scan_to_next_token()

    def construct_whole_number(self, node: yaml.ScalarNode) -> int | str:
        """YAML 1.1 reads `010` as 8 and `1:30` as 90. As text, a setting converts or refuses it."""
        text: str = node.value
        if re.match(r"[-+]?0[\d_]|.*:", text) or len(text) > 100:
            return text
        return self.construct_yaml_int(node)

    def construct_word(self, node: yaml.ScalarNode) -> bool | str:
        """`off` may be a choice or a name. Where a switch is meant, the setting converts it."""
        word: str = node.value
        return {"true": True, "false": False}.get(word.lower(), word)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        style = "|" if "\n" in text else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def represent_items(self, items: list[Any]) -> yaml.SequenceNode:
        flat = not any(isinstance(item, (dict, list)) for item in items)
        return self.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=flat)


_Loader.add_constructor("tag:yaml.org,2002:bool", _Loader.construct_word)
_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_whole_number)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", _Loader.construct_word)
_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(list, _Dumper.represent_items)

# YAML 1.1 reads `1e-3` as text; people, YAML 1.2 and ROS mean a number.
for _dialect in (_Loader, _Dumper):
    _dialect.add_implicit_resolver(
        "tag:yaml.org,2002:float",
        re.compile(r"^[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"),
        list("-+.0123456789"),
    )


def parse_yaml(text: str | bytes, source: str) -> Any:
    """Parse one document. `source` names it in errors."""
    loader = None
    try:
        loader = _Loader(text)
        root = loader.get_single_node()
        if root is None:
            return None
        _check_tree(root, source)
        return loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        cause = ", ".join(filter(None, [error.context, error.problem]))
        raise InputError(f"{source}{line}: {cause}") from None
    except yaml.reader.ReaderError as error:
        raise InputError(f"{source}: not text ({error.reason}); save it as UTF-8") from None
    except RecursionError:
        raise InputError(f"{source}: nested past the limit of {MAX_DEPTH} levels") from None
    except (ValueError, LookupError, AttributeError, TypeError, OverflowError) as error:
        # PyYAML lets these escape from mistagged values and impossible escapes.
        raise InputError(f"{source}: a value cannot be read ({error}); quote it") from None


def load_yaml(path: Path) -> dict[str, Any]:
    """Read a file of `key: value` lines. An empty file gives an empty mapping."""
    try:
        with user_path(path).open("rb") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(text) > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes")
    content = parse_yaml(text, str(path))
    if content is not None and not isinstance(content, dict):
        raise InputError(f"{path}: expected 'key: value' lines at the top level")
    return content or {}


def dump_yaml(content: Any) -> str:
    return yaml.dump(content, Dumper=_Dumper, sort_keys=False, allow_unicode=True)


def _check_tree(root: yaml.Node, source: str) -> None:
    """Values are counted with aliases expanded, since a few lines of them can mean billions."""
    pending, count = [(root, 1)], 1
    while pending:
        node, depth = pending.pop()
        if isinstance(node, yaml.ScalarNode):
            continue
        count += len(node.value)
        if count > MAX_VALUES:
            raise InputError(f"{source}: more than the limit of {MAX_VALUES:,} values")
        if depth > MAX_DEPTH:
            raise InputError(f"{source}: nested past the limit of {MAX_DEPTH} levels")
        children = node.value
        if isinstance(node, yaml.MappingNode):
            _refuse_duplicates(node)
            children = [child for pair in node.value for child in pair]
        pending += [(child, depth + 1) for child in children]


def _refuse_duplicates(mapping: yaml.MappingNode) -> None:
    seen = set()
    for key, _ in mapping.value:
        if isinstance(key, yaml.ScalarNode):
            if key.value in seen:
                raise _fault(f"duplicate key '{key.value}'; keep one", key.start_mark)
            seen.add(key.value)


def _fault(problem: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=mark)
