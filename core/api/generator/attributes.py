"""Emits the api::AttributeTable of a function that sets or gets an attribute."""

from __future__ import annotations

from collections.abc import Iterator

from .parameters import element_type
from .spec import Enumerator, Function, Parameter, Spec, SpecError

MOST_TYPES = 4096  # They are found by index.


def _members(spec: Spec, parameter: Parameter) -> list[Enumerator]:
    if parameter.plain_type not in spec.enums:
        raise SpecError(f"{parameter.name} is no enum")
    return spec.enums[parameter.plain_type]


def _types(spec: Spec, members: list[Enumerator]) -> list[str]:
    types = {}
    for member in members:
        if member.name not in spec.attribute_types:
            raise SpecError(f"{member.name} has no attribute-type")
        if not 0 <= member.value < MOST_TYPES:
            raise SpecError(f"{member.name} is not between 0 and {MOST_TYPES}")
        types[member.value] = element_type(spec, spec.attribute_types[member.name])
    return [types.get(value, "AttributeTable::kUnlisted") for value in range(max(types) + 1)]


def table(spec: Spec, function: Function, elements: Parameter, name: str) -> Iterator[str]:
    if not elements.named_by:
        raise SpecError(f"{elements.name} lacks name=")
    typed_by = elements.typed_by or elements.named_by
    owner = function.parameters[0].plain_type
    if owner not in spec.objects:
        raise SpecError("its first parameter is no object")
    attributes = _members(spec, function.parameter(elements.named_by))

    def with_trait(trait: str) -> list[int]:
        return sorted({m.value for m in attributes if trait in spec.traits.get(m.name, [])})

    def test_for(values: list[int]) -> str:
        test = " || ".join(f"value == {value}" for value in values) or "false"
        return f"[]([[maybe_unused]] int32_t value) {{ return {test}; }}"

    if len(with_trait("constant")) > 1:
        raise SpecError("more than one of its attributes is constant")
    types = _types(spec, _members(spec, function.parameter(typed_by)))
    capacities = {member.value: spec.capacities.get(member.name, 1) for member in attributes}
    cases = " ".join(f"case {value}: return {count};" for value, count in capacities.items())
    fields = [
        str(function.index(elements.named_by)),
        str(function.index(typed_by)),
        f"ObjectId::{owner}",
        str(next(iter(with_trait("constant")), "std::nullopt")),
        f"{name}Types",
        f"[](int32_t value) -> size_t {{ switch (value) {{ {cases} default: return 0; }} }}",
        test_for(with_trait("appends")),
        test_for(with_trait("text") if elements.role == "attribute" else []),
    ]
    yield f"constexpr Type {name}Types[] = {{{', '.join(types)}}};"
    yield f"constexpr AttributeTable {name} = {{{', '.join(fields)}}};"
