"""Works out each parameter's table row and its place in the calling convention."""

from __future__ import annotations

import re

from .spec import Function, Parameter, Spec, SpecError

OPAQUE_ROLES = {"produces", "consumes", "updates"}
BUFFER_ROLES = {"in", "out", "changes", "workspace", "lengths", "indices", *OPAQUE_ROLES}
POINTER_ROLES = {"creates", "array", "output"}
ATTRIBUTE_ROLES = {"attribute", "attribute-result"}
UNTYPED_ROLES = {"address", "kernel", "scale", "element", *ATTRIBUTE_ROLES}


def constant(word: str) -> str:
    return "k" + "".join(part[:1].upper() + part[1:] for part in re.split("[-_]", word))


def element_type(spec: Spec, c_type: str) -> str:
    if c_type in spec.objects:
        return f"{{Element::kObject, {list(spec.objects).index(c_type)}}}"
    if c_type in spec.enums:
        return f"{{Element::kEnum, {list(spec.enums).index(c_type)}}}"
    if c_type in spec.elements:
        return f"{{Element::{constant(spec.elements[c_type])}, 0}}"
    raise SpecError(f"unknown type {c_type}")


def abi_type(spec: Spec, parameter: Parameter) -> str:
    c_type = parameter.plain_type
    if c_type in spec.structs:
        return f"Struct<{spec.structs[c_type]}>"
    element = spec.elements.get(c_type)
    if c_type in spec.enums or element in ("int32", "uint32"):
        return "int32_t"
    return element if element in ("float", "double") else "Word"


def _length(function: Function, text: str) -> str:
    if text.isdigit():
        return f"{{Length::kFixed, 0, {text}}}"
    if match := re.fullmatch(r"sum\((\w+)\)", text):
        return f"{{Length::kSum, {function.index(match[1])}, 0}}"
    if match := re.fullmatch(r"bytes\((\w+)\)", text):
        if function.parameter(match[1]).plain_type != "size_t":
            raise SpecError(f"{match[1]} is no size_t")
        return f"{{Length::kBytes, {function.index(match[1])}, 0}}"
    if match := re.fullmatch(r"(\w+)\.(\d)", text):
        return f"{{Length::kDimension, {function.index(match[1])}, {match[2]}}}"
    name, _, less = text.partition("-")
    return f"{{Length::kParameter, {function.index(name)}, {less or 0}}}"


def row(spec: Spec, function: Function, parameter: Parameter, table: str) -> str:
    """The initialiser of an api::Parameter. `table` gives its size's terms, or its attributes."""
    role, operands, c_type = parameter.role, parameter.operands, parameter.plain_type
    fields = {"type": "{Element::kAddress, 0}"}
    if role not in ATTRIBUTE_ROLES and any(word.startswith("bytes(") for word in operands):
        raise SpecError(f"{parameter.name} is counted in bytes, as only an attribute can be")
    if c_type in spec.structs:
        role = "struct"
        fields = {"type": "{Element::kUint32, 0}"}
        fields["length"] = _length(function, str(spec.structs[c_type]))
    elif role in BUFFER_ROLES:
        fields |= {"use": f"Use::{constant(role)}", "extent": f'"{operands[0]}"', "size": table}
        role = "buffer"
    elif role in ("scale", "element"):
        fields["typed_by"] = str(function.index(operands[0]))
    elif role == "scratch":
        fields |= {"length": _length(function, [*operands, "1"][1]), "stride": operands[0]}
    else:
        if role not in UNTYPED_ROLES:
            pointed = c_type.removesuffix("*") if role in POINTER_ROLES else c_type
            fields["type"] = element_type(spec, pointed)
        if operands:
            fields["length"] = _length(function, operands[0])
        if not role:
            address = spec.elements.get(c_type) == "address"
            role = "reads" if c_type in spec.objects else "address" if address else "value"
    if parameter.returned:
        fields["returned"] = str(function.index(parameter.returned))
    if parameter.limit:
        fields["limit"] = str(parameter.limit)
    if role in ATTRIBUTE_ROLES:
        fields["attributes"] = f"&{table}"
    rest = "".join(f", .{key} = {value}" for key, value in fields.items())
    return f'{{.name = "{parameter.name}", .role = Role::{constant(role)}{rest}}}'
