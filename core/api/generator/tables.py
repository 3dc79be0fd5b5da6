"""Emits the tables behind core/api/api.hpp, and the names that C++ code uses for their rows."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from . import attributes, libraries, queries, sizes
from .parameters import ATTRIBUTE_ROLES, BUFFER_ROLES, abi_type, constant, row
from .spec import Function, Spec, SpecError, Version

NOT_FLAGS = {"returns", "slot", "tries", "informs", "frequent", "since"}
MOST_VERSIONS = 32  # The bits of an api::VersionMask.


def _mask(spec: Spec, versions: list[Version]) -> int:
    return sum(1 << spec.versions.index(version) for version in versions)


def _array(declaration: str, rows: Iterable[str]) -> str:
    return f"constexpr {declaration}[] = {{\n" + "".join(f"  {row},\n" for row in rows) + "};"


def _bits(scope: str, names: Iterable[str]) -> str:
    return " | ".join(f"{scope}::{constant(name)}" for name in names) or "0"


def _number(spec: Spec, function: Function, option: str) -> int:
    """Numbers an option's distinct values from 1; 0 stands for its absence."""
    values = sorted({f.options.get(option, "").split(":")[0] for f in spec.functions})
    return values.index(function.options.get(option, "").split(":")[0])


def _function(spec: Spec, index: int, function: Function) -> str:
    options, parameters = function.options, function.parameters
    roles = [parameter.role for parameter in parameters]
    subjects = [i for i, role in enumerate(roles) if role in ("creates", "sets", "destroys")]
    if len(subjects) > 1:
        raise SpecError(f"{function.name} creates, sets or destroys more than one object")
    data_types = [i for i, p in enumerate(parameters) if p.name == "dataType" and not p.role]
    indirect = sum(
        1 << i
        for i, p in enumerate(parameters)
        if p.role in ("scale", "element", "consumes", "updates", "array", "output", "fills")
        or p.role in ATTRIBUTE_ROLES
        or (not p.role and (p.plain_type in spec.objects or p.plain_type in spec.structs))
    )
    flags = [option for option in options if option not in NOT_FLAGS]
    if {"fills", "attribute-result", "produces", "updates"} & set(roles):
        flags.append("leaves-traces")
    handle = spec.libraries[function.library].handle
    if any(p.role == "creates" and p.plain_type == f"{handle}*" for p in parameters):
        flags.append("creates-handle")
    elements = [i for i, role in enumerate(roles) if role in ATTRIBUTE_ROLES]
    if len(elements) > 1:
        raise SpecError(f"{function.name} takes more than one attribute")
    fields = [
        f'"{function.name}"',
        f"Fn{{{index}}}",
        f"LibraryId::{function.library}",
        f"Returns::{constant(options.get('returns', 'status'))}",
        str(_mask(spec, function.versions)),
        _bits("Function", flags),
        str(_number(spec, function, "slot")),
        str(_number(spec, function, "tries")),
        f"Stage::{constant(options.get('tries', ':none').split(':')[1])}",
        str(next(iter(subjects), "kNoParameter")),
        str(next(iter(data_types), "kNoParameter")),
        str(next(iter(elements), "kNoParameter")),
        f"{indirect}U",
        f'"{options.get("informs", "")}"',
        f"kParameters{index}" if parameters else "{}",
        f"&invoke<{', '.join(abi_type(spec, p) for p in parameters)}>",
    ]
    return "{" + ", ".join(fields) + "}"


def _parameters(spec: Spec, index: int, function: Function, terms: list[str]) -> Iterator[str]:
    """Appends its buffers' sizes to the terms."""
    rows = []
    try:
        for place, parameter in enumerate(function.parameters):
            table = f"kTable{index}_{place}"
            if parameter.role in BUFFER_ROLES:
                table = str(len(terms))
                terms += sizes.terms(spec, function, parameter.operands[0])
            elif parameter.role in ATTRIBUTE_ROLES:
                yield from attributes.table(spec, function, parameter, table)
            rows.append(row(spec, function, parameter, table))
    except SpecError as error:
        raise SpecError(f"{function.name}: {error}") from error
    if rows:
        yield _array(f"Parameter kParameters{index}", rows)


def frequent(spec: Spec) -> Iterator[str]:
    """What the compiler must know of the spec to build the shim's hot path."""
    chosen = [(i, f) for i, f in enumerate(spec.functions) if "frequent" in f.options]
    yield '#pragma once\n#include "core/api/api.hpp"\nnamespace cudnnspy::api::frequent {'
    # Outside such a namespace, GCC 15 gives the linker each specialisation once for each file.
    yield "namespace {\ntemplate <uint16_t Id> constexpr Function kRow = {};"
    for index, function in chosen:
        yield from _parameters(spec, index, function, [])
        yield f"template <> constexpr Function kRow<{index}> = {_function(spec, index, function)};"
    yield "}  // namespace"
    yield _array("LibraryId kLibraryOf", (f"LibraryId::{f.library}" for f in spec.functions))
    yield "}  // namespace cudnnspy::api::frequent"


def tables(spec: Spec) -> Iterator[str]:
    yield '#include "core/api/api.hpp"\nnamespace cudnnspy::api {\nnamespace {'
    for index, members in enumerate(spec.enums.values()):
        yield _array(
            f"Enumerator kEnum{index}",
            (
                f'{{"{m.name}", {m.value}, {_mask(spec, m.versions)}, '
                f"{_bits('Enumerator', spec.traits.get(m.name, []))}}}"
                for m in members
            ),
        )
    # The functions of a family share their rows.
    first_with: dict[int, int] = {}
    terms: list[str] = []
    for index, function in enumerate(spec.functions):
        first = first_with.setdefault(id(function.parameters), index)
        if first == index:
            yield from _parameters(spec, index, function, terms)
        elif function.parameters:
            yield f"constexpr auto& kParameters{index} = kParameters{first};"
    asking = [(i, f, query) for i, f in enumerate(spec.functions) for query in f.queries]
    query_rows = []
    for number, (index, function, query) in enumerate(asking):
        asked, arguments = queries.resolve(spec, function, query)
        yield _array(f"QueryArgument kArguments{number}", arguments)
        query_rows.append(
            f"{{Fn{{{index}}}, Query::{constant(query.kind)}, Fn{{{asked}}}, kArguments{number}}}"
        )
    yield "}  // namespace"
    yield _array("SizeTerm kSizeTerms", terms)
    yield _array("Query kQueries", query_rows)
    yield _array("Library kLibraries", (libraries.row(spec, name) for name in spec.libraries))
    yield _array(
        "Version kVersions",
        (
            f'{{LibraryId::{v.library}, "{v.label}", "{v.soname}", "{v.tag}"}}'
            for v in spec.versions
        ),
    )
    yield _array("Enum kEnums", (f'{{"{n}", kEnum{i}}}' for i, n in enumerate(spec.enums)))
    handles = {library.handle for library in spec.libraries.values()}
    yield _array(
        "ObjectType kObjectTypes",
        (
            f'{{"{name}", "{o.noun}", {str(o.live).lower()}, {str(name in handles).lower()}}}'
            for name, o in spec.objects.items()
        ),
    )
    yield _array("Function kFunctions", (_function(spec, *f) for f in enumerate(spec.functions)))
    yield "}  // namespace cudnnspy::api"


def names(spec: Spec) -> Iterator[str]:
    if len(spec.versions) > MOST_VERSIONS:
        raise SpecError(f"there are more than {MOST_VERSIONS} versions")
    yield "#pragma once\n#include <cstddef>\n#include <cstdint>\n#include <string_view>"
    yield "namespace cudnnspy::api {"
    yield f"enum class LibraryId : uint8_t {{ {', '.join(spec.libraries)} }};"
    yield f"inline constexpr size_t kLibraryCount = {len(spec.libraries)};"
    yield f"inline constexpr size_t kVersionCount = {len(spec.versions)};"
    yield f"inline constexpr size_t kFunctionCount = {len(spec.functions)};"
    yield f"inline constexpr size_t kEnumCount = {len(spec.enums)};"
    yield f"inline constexpr size_t kObjectTypeCount = {len(spec.objects)};"
    yield f"inline constexpr size_t kQueryCount = {sum(len(f.queries) for f in spec.functions)};"
    prefixes = sorted({re.sub(r"(_*..).*", r'"\1"', f.name) for f in spec.functions})
    yield f"inline constexpr std::string_view kFunctionPrefixes[] = {{{', '.join(prefixes)}}};"
    most = max(len(function.parameters) for function in spec.functions)
    yield f"inline constexpr size_t kMostParameters = {most};"
    parameters = [parameter for function in spec.functions for parameter in function.parameters]
    for field, texts in (
        ("EnumeratorName", [member.name for members in spec.enums.values() for member in members]),
        ("ParameterName", [parameter.name for parameter in parameters]),
        ("Extent", [p.operands[0] for p in parameters if p.role in BUFFER_ROLES]),
    ):
        yield f"inline constexpr size_t k{field}Size = {max(map(len, texts), default=0) + 1};"
    newest = {function.name: index for index, function in enumerate(spec.functions)}
    for name in spec.renamed_by_macro():
        newest.pop(name, None)
    for scope, members in (
        ("Fn", ((name.replace("__", "nvcc_"), index) for name, index in newest.items())),
        ("EnumId", ((name, index) for index, name in enumerate(spec.enums))),
        ("ObjectId", ((name, index) for index, name in enumerate(spec.objects))),
    ):
        yield f"enum class {scope} : uint16_t {{"
        yield from (f"  {name} = {index}," for name, index in members)
        yield "};"
    values: dict[str, set[int]] = {}
    for enumerators in spec.enums.values():
        for member in enumerators:
            values.setdefault(member.name, set()).add(member.value)
    yield "// Only the names that have one value in every version."
    for name, (value, *others) in values.items():
        if not others:
            yield f"inline constexpr int32_t {name} = {value};"
    yield "}  // namespace cudnnspy::api"
