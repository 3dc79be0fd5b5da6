"""Reads the .spec files. docs/spec.md describes their syntax."""

from __future__ import annotations

import fnmatch
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path


class SpecError(Exception):
    """A mistake in the spec."""


@dataclass
class Library:
    title: str = ""
    status: str = ""
    success: str = ""
    marker: str = ""
    handle: str = ""
    last_error: str = ""
    enums: str = ""  # The library whose enums it shares.
    options: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Version:
    library: str
    label: str
    soname: str
    tag: str


@dataclass
class Parameter:
    c_type: str
    name: str
    role: str
    operands: list[str]
    limit: int | None
    returned: str | None
    former: list[str]
    named_by: str | None = None
    typed_by: str | None = None

    @property
    def plain_type(self) -> str:
        return self.c_type.replace("const ", "")


@dataclass
class Query:
    kind: str
    function: str
    given: dict[str, str]


@dataclass
class Function:
    name: str
    versions: list[Version]
    options: dict[str, str]
    parameters: list[Parameter] = field(default_factory=list)
    queries: list[Query] = field(default_factory=list)

    @property
    def library(self) -> str:
        return self.versions[0].library

    def index(self, name: str) -> int:
        names = [parameter.name for parameter in self.parameters]
        if name not in names:
            raise SpecError(f"no parameter {name}")
        return names.index(name)

    def parameter(self, name: str) -> Parameter:
        return self.parameters[self.index(name)]


@dataclass
class Enumerator:
    name: str
    value: int
    versions: list[Version]


@dataclass
class ObjectType:
    noun: str
    live: bool


@dataclass
class SizeHelper:
    arguments: list[str]
    expression: str


@dataclass
class Spec:
    libraries: dict[str, Library] = field(default_factory=dict)
    versions: list[Version] = field(default_factory=list)
    elements: dict[str, str] = field(default_factory=dict)
    structs: dict[str, int] = field(default_factory=dict)
    objects: dict[str, ObjectType] = field(default_factory=dict)
    enums: dict[str, list[Enumerator]] = field(default_factory=dict)
    attribute_types: dict[str, str] = field(default_factory=dict)
    traits: dict[str, list[str]] = field(default_factory=dict)
    capacities: dict[str, int] = field(default_factory=dict)  # 0 for any number.
    sizes: dict[str, SizeHelper] = field(default_factory=dict)
    functions: list[Function] = field(default_factory=list)

    def renamed_by_macro(self) -> set[str]:
        """The driver's first versions, whose names cuda.h may give to their successors."""
        return {
            f.name[:-3] for f in self.functions if "since" in f.options and f.name[-3:] == "_v2"
        }


def _parameter(line: str) -> Parameter:
    declaration, _, annotation = line.partition(":")
    c_type, name = declaration.strip().rsplit(" ", 1)
    words = [word for word in annotation.split() if "=" not in word]
    settings = [word.split("=") for word in annotation.split() if "=" in word]
    former = [value for key, value in settings if key == "was"]
    named = {key: value for key, value in settings if key != "was"}
    parameter = Parameter(
        c_type,
        name,
        role=words[0] if words else "",
        operands=words[1:],
        limit=int(named.pop("max", 0)) or None,
        returned=named.pop("returned", None),
        former=former,
        named_by=named.pop("name", None),
        typed_by=named.pop("type", None),
    )
    if named:
        raise ValueError(f"unknown setting {', '.join(named)}")
    return parameter


def _settings(words: Sequence[str]) -> dict[str, str]:
    return dict(word.partition("=")[::2] for word in words)


class _Reader:
    def __init__(self) -> None:
        self.spec = Spec()
        self.library = ""
        self.block: Library | Function | list[Enumerator] = []
        self.parameter_types: dict[str, str] = {}

    def versions(self, span: str | None) -> list[Version]:
        known = [version for version in self.spec.versions if version.library == self.library]
        if span is None:
            return known
        labels = [version.label for version in known]
        ends = span.split("-")
        return known[labels.index(ends[0]) : labels.index(ends[-1]) + 1]

    def member(self, line: str) -> None:
        name, *rest = shlex.split(line)
        if isinstance(self.block, Library):
            self.describe(self.block, name, *rest)
        elif isinstance(self.block, list):
            value, *span = rest
            self.block.append(Enumerator(name, int(value), self.versions(next(iter(span), None))))
        elif name in ("sizes", "heuristics"):
            self.block.queries.append(Query(name, rest[0], _settings(rest[1:])))
        else:
            self.block.parameters.append(_parameter(line))

    def describe(self, library: Library, key: str, value: str, *rest: str) -> None:
        if key == "version":
            tag = _settings(rest[1:]).get("tag", rest[0])
            self.spec.versions.append(Version(self.library, value, rest[0], tag.strip("-")))
        elif key == "status":
            library.status, library.success = value, rest[0]
        elif key == "options":
            library.options = [value, *rest]
        elif key in ("title", "marker", "handle", "last-error", "enums"):
            setattr(library, key.replace("-", "_"), value)
        else:
            raise ValueError(f"a library has no {key}")

    def directive(self, keyword: str, name: str, *rest: str) -> None:
        spec = self.spec
        if keyword == "library":
            self.library = name
            self.block = spec.libraries.setdefault(name, Library())
        elif keyword == "size":
            match = re.fullmatch(r"(\w+)\(([\w, ]+)\) = (.+)", " ".join((name, *rest)))
            if not match:
                raise ValueError("expected size NAME(ARGUMENT, ...) = EXPRESSION")
            spec.sizes[match[1]] = SizeHelper(re.findall(r"\w+", match[2]), match[3])
        elif keyword == "type":
            spec.elements.update(dict.fromkeys(rest, name))
        elif keyword == "struct":
            spec.structs[name] = int(rest[0])
        elif keyword == "object":
            spec.objects[name] = ObjectType(rest[0], "live" in rest[1:])
        elif keyword == "attribute-type":
            spec.attribute_types[name] = rest[0]
        elif keyword == "trait":
            for enumerator in rest:
                spec.traits.setdefault(enumerator, []).append(name)
        elif keyword == "holds":
            spec.capacities.update(dict.fromkeys(rest, 0 if name == "any" else int(name)))
        elif keyword == "enum":
            self.block = spec.enums.setdefault(name, [])
        elif keyword == "function":
            options = _settings([*spec.libraries[self.library].options, *rest[1:]])
            self.block = Function(name, self.versions(rest[0]), options)
            spec.functions.append(self.block)
        elif keyword == "parameters":
            self.parameter_types.update(dict.fromkeys(rest, name))
        elif keyword == "launcher":
            self.launcher(name, *rest)
        else:
            raise ValueError(f"unknown directive {keyword}")

    def launcher(self, name: str, versions: str, *words: str) -> None:
        options = [word for word in words if "=" in word]
        self.directive("function", name, versions, "launches", "no-replay", *options)
        self.member(f"{self.spec.libraries[self.library].handle} handle")
        for word in words[len(options) :]:
            c_type = "void*" if word.startswith("*") else self.parameter_types.get(word, "int")
            self.member(f"{c_type} {word.lstrip('*')}")


def _expanded(function: Function) -> Iterator[Function]:
    """One for each name in braces, with its twins."""
    twin, wide = function.options.pop("twin", ""), function.options.pop("wide", "")
    before, choices, after = (
        re.split("[{}]", function.name) if "{" in function.name else ("", function.name, "")
    )
    widened = [
        replace(p, c_type="int64_t") if p.c_type == "int" else p for p in function.parameters
    ]
    rare = {key: value for key, value in function.options.items() if key != "frequent"}
    for name in (before + choice + after for choice in choices.split(",")):
        yield replace(function, name=name)
        if twin:
            yield replace(function, name=name + twin, options=dict(rare))
        if wide:
            versions = function.versions[[v.label for v in function.versions].index(wide) :]
            yield replace(
                function,
                name=name + "_64",
                options=dict(rare),
                versions=versions,
                parameters=widened,
            )


def _share_enums(spec: Spec) -> None:
    for version in spec.versions:
        source = (spec.libraries[version.library].enums, version.label)
        for member in (member for members in spec.enums.values() for member in members):
            if any((v.library, v.label) == source for v in member.versions):
                member.versions.append(version)


def load(folder: Path) -> Spec:
    reader = _Reader()
    for path in sorted(folder.glob("*.spec"), key=lambda p: (p.stem != "types", p.name)):
        for number, line in enumerate(path.read_text().splitlines(), 1):
            try:
                if line.startswith("  "):
                    reader.member(line)
                elif line and not line.startswith("#"):
                    reader.directive(*shlex.split(line))
            except (ValueError, LookupError, TypeError) as error:
                raise SpecError(f"{path}:{number}: {error}") from error
    spec = reader.spec
    spec.functions = [each for function in spec.functions for each in _expanded(function)]
    _share_enums(spec)
    # The product finds a function by binary search.
    spec.functions.sort(key=lambda function: function.name)
    known = {enumerator.name for members in spec.enums.values() for enumerator in members}
    for pattern in [name for name in spec.traits if "*" in name]:
        traits = spec.traits.pop(pattern)
        for name in sorted(fnmatch.filter(known, pattern)) or [pattern]:
            spec.traits.setdefault(name, []).extend(traits)
    for pattern in [name for name in spec.attribute_types if "*" in name]:
        c_type = spec.attribute_types.pop(pattern)
        for name in sorted(fnmatch.filter(known, pattern)) or [pattern]:
            spec.attribute_types.setdefault(name, c_type)
    if unknown := {*spec.traits, *spec.attribute_types, *spec.capacities} - known:
        raise SpecError(f"no enum has {', '.join(sorted(unknown))}")
    return spec
