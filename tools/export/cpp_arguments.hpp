// A call's arguments as C++ expressions. What they need is first declared in the code.
#pragma once

#include <fmt/format.h>

#include "core/model/names.hpp"
#include "tools/export/cpp_buffers.hpp"
#include "tools/export/cpp_literals.hpp"
#include "tools/export/source_text.hpp"
#include "tools/plan/arguments.hpp"

namespace cudnnspy::exporter {

class CppArguments {
 public:
  CppArguments(const model::Recording& recording, const model::Objects& objects,
               CppBuffers& buffers, std::string& code)
      : objects_(objects), buffers_(buffers), code_(code) {
    for (const model::Call& call : recording.calls) {
      const std::string& plan = call.arg("executionPlan").text();
      std::string& known = plans_.try_emplace(call.arg("variantPack").text(), plan).first->second;
      if (known != plan) known.clear();
    }
  }

  std::string at(const model::Call& call, size_t index) {
    const Argument argument = plan::argument_at(call, index, objects_);
    const std::string text = expression(argument, call, index);
    // The one number that is an enum in an older header.
    if (call.function->id == api::Fn::cudnnSetRNNPaddingMode && argument.kind == Argument::kNumber)
      return "static_cast<cudnnRNNPaddingMode_t>(" + text + ")";
    // The spec has one type for the handles of cuBLAS and cuBLASLt.
    const bool is_lt_handle = call.function->library == api::LibraryId::cublasLt &&
                              call.type_of(index).is_handle() && argument.kind != Argument::kNull;
    return is_lt_handle ? fmt::format("reinterpret_cast<cublasLtHandle_t{}>({})",
                                      argument.kind == Argument::kNewObject ? "*" : "", text)
                        : text;
  }

 private:
  using Argument = plan::Argument;

  std::string expression(const Argument& argument, const model::Call& call, size_t index) {
    const api::Type type = call.type_of(index);
    const model::Value& value = argument.value;
    switch (argument.kind) {
      case Argument::kNull: return "nullptr";
      case Argument::kNumber: return literal(type, value);
      case Argument::kObject: return object(value, type);
      case Argument::kBuffer: return buffers_.variable(value.text(), plan_for(call));
      case Argument::kNewObject: {
        const std::string& variable = declare(value, type, call.arg("descriptorType"));
        return call.function->has(api::Function::kInPlace)
                   ? fmt::format("{} = room({})", variable, argument.size)
                   : "&" + variable;
      }
      case Argument::kRoom: return fmt::format("room({})", argument.size);
      case Argument::kUnreadable: return "host_memory(4096, PROT_NONE)";
      case Argument::kScalar: {
        const Literals element = element_literals(argument.data_type, value.text());
        return wrapped_list("values<" + element.type + ">({", element.items, "})", 10);
      }
      case Argument::kBeforeGap:
        if (call.function->parameters[index].role == api::Role::kStruct) break;
        return fmt::format("before_a_gap({}, {})", array(call, index, value.list(), 0),
                           value.list().size() * type.size());
      case Argument::kArray: break;
    }
    return array(call, index, value.list(), argument.size);
  }

  const std::string& declare(const model::Value& name, api::Type type, const model::Value& kind) {
    const api::Enumerator* known =
        api::enumeration(api::EnumId::cudnnBackendDescriptorType_t).find(kind.text());
    const std::string noun =
        known != nullptr ? model::kind_noun(known->name) : api::kObjectTypes[type.index].noun;
    const std::string& variable = variables_[name.text()] = noun + std::to_string(++counts_[noun]);
    code_ += fmt::format("\n  {} {} = nullptr;\n", type_name(type), variable);
    return variable;
  }

  std::string object(const model::Value& name, api::Type type) {
    if (name.get<std::string>() == nullptr) {
      const uint64_t number = name.unsigned_integer().value_or(0);
      return number == 0                       ? "nullptr"
             : number == api::kPerThreadStream ? "cudaStreamPerThread"
                                               : "cudaStreamLegacy";
    }
    if (!variables_.contains(name.text())) {
      // Only a stream gets here: it is all alike to cuDNN, whoever made it.
      const std::string& stream = declare(name, type, {});
      code_ += "  SET_UP(cudaStreamCreateWithFlags(&" + stream + ", cudaStreamNonBlocking));\n";
    }
    return variables_.at(name.text());
  }

  // The variable of the plan that will run with this workspace, if it has been built.
  [[nodiscard]] std::string plan_for(const model::Call& setter) const {
    if (setter.attribute_name().text() != "CUDNN_ATTR_VARIANT_PACK_WORKSPACE") return "";
    const auto user = plans_.find(setter.args.front().text());
    if (user == plans_.end()) return "";
    const auto plan = variables_.find(user->second);
    return plan != variables_.end() ? plan->second : "";
  }

  std::string array(const model::Call& call, size_t index, const model::Value::List& elements,
                    uint64_t stated) {
    const api::Type type = call.type_of(index);
    const std::string padding = stated > elements.size() ? fmt::format(", {}", stated) : "";
    if (type.element == api::Element::kChar) {
      std::string bytes;
      for (const model::Value& byte : elements)
        bytes += static_cast<char>(byte.integer().value_or(0));
      return "characters(" + string_literal(bytes) + padding + ")";
    }
    std::vector<std::string> items;
    items.reserve(elements.size());
    for (const model::Value& value : elements)
      items.push_back(expression(plan::element_at(call, index, value, objects_), call, index));
    if (call.function->parameters[index].role == api::Role::kStruct) {
      items.resize(stated, "0");
      return wrapped_list(fmt::format("Fields<{}>{{{{", stated), items, "}}", 10);
    }
    // Some room is left for what comes before it on the line.
    const std::string list = wrapped_list(fmt::format("{:10}values<{}>({{", "", type_name(type)),
                                          items, "}" + padding + ")", 10);
    return list.substr(10);
  }

  const model::Objects& objects_;
  CppBuffers& buffers_;
  std::string& code_;
  std::map<std::string, std::string> variables_;
  std::map<std::string, std::string> plans_;  // By variant pack; empty where it has several.
  std::map<std::string, size_t> counts_;
};

}  // namespace cudnnspy::exporter
