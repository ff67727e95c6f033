"""The YAML dialect of configs: scalars stay strings, keys are normalized, and a duplicate key is an error."""

import re
from collections.abc import Mapping
from typing import Any

import yaml

_TAG_PREFIX = "tag:yaml.org,2002:"
_NODE_TYPES_BY_TAG = {
    "str": yaml.ScalarNode,
    "null": yaml.ScalarNode,
    "seq": yaml.SequenceNode,
    "map": yaml.MappingNode,
}


def normalize_key(key: object) -> str:
    """Return `key` in lower case, with underscores instead of hyphens and spaces."""
    return re.sub(r"[- ]", "_", str(key).lower())


def normalize_keys(value: Any) -> Any:
    """Return `value` with `normalize_key` applied to the keys of all its mappings, at any depth."""
    if isinstance(value, Mapping):
        return {normalize_key(key): normalize_keys(item) for key, item in value.items()}
    if isinstance(value, list):
        return [normalize_keys(item) for item in value]
    return value


class _StringScalarLoader(yaml.SafeLoader):
    """Leaves scalars as strings for the config fields to parse. YAML reads 1:30 as 90, 010 as 8 and `no` as false."""

    yaml_implicit_resolvers = {
        first_character: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first_character, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        """Reject a tag such as !!int, which would bypass the config fields' own parsing."""
        tag = node.tag.removeprefix(_TAG_PREFIX)
        if _NODE_TYPES_BY_TAG.get(tag) is not type(node):
            raise yaml.YAMLError(f"line {node.start_mark.line + 1}: the tag {tag!r} is not supported here; remove it")
        return super().construct_object(node, deep)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """Reject duplicate keys, of which PyYAML would silently keep the last."""
        visited_keys = set()
        for key_node, _ in node.value:
            key = normalize_key(key_node.value)
            if key in visited_keys:
                raise yaml.YAMLError(f"line {key_node.start_mark.line + 1}: {key_node.value!r} is set twice")
            visited_keys.add(key)
        return super().construct_mapping(node, deep)


def parse_yaml(text: str) -> Any:
    """Parse `text` into dicts with normalized keys, lists, strings and None. Raise yaml.YAMLError if it is invalid."""
    return normalize_keys(yaml.load(text, _StringScalarLoader))
