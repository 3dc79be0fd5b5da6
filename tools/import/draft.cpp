#include "tools/import/draft.hpp"

#include <fmt/format.h>

#include <set>

#include "core/api/status.hpp"
#include "core/model/buffer_use.hpp"
#include "core/model/tensor.hpp"

namespace cudnnspy::importer {
namespace {

constexpr size_t kMostCalls = 100'000;
constexpr size_t kMostNotes = 32;

}  // namespace

Draft::Draft(int64_t release) : version_(version_of(release)) {
  if (release <= 0) return;
  const int64_t major = release >= 90000 ? 10000 : 1000;
  recording_.environment.cudnn.version =
      fmt::format("{}.{}.{}", release / major, release % major / 100, release % 100);
}

std::string Draft::new_name(const std::string& noun) {
  return noun + std::to_string(++counts_[noun]);
}

void Draft::add(Fn id, Value::List args) {
  if (calls().size() >= kMostCalls) throw Lacks("an end to its descriptors");
  const api::Function& function = api::function(id);
  calls().push_back({&function, std::move(args), api::success_name(function.library)});
}

void Draft::note(const std::string& text) {
  auto& notes = recording_.notes;
  if (notes.size() < kMostNotes && std::ranges::count(notes, text) == 0) notes.push_back(text);
}

Value Draft::handle(const Field* field) {
  // "(nil)" is its stream.
  if (field != nullptr && field->value == "NULL_PTR") return {};
  if (!handle_.is_null()) return handle_;
  handle_ = new_name("handle");
  add(Fn::cudnnCreate, {handle_});
  if (field == nullptr) return handle_;
  const Value on = stream(field->is_group ? (*field)["streamId"] : field->value);
  if (!on.is_null()) add(Fn::cudnnSetStream, {handle_, on});
  return handle_;
}

Value Draft::stream(std::string_view address) {
  const uint64_t number = address_in(address).value_or(0);
  if (number <= api::kLastSpecialStream) return number != 0 ? Value(number) : Value();
  Value name = new_name("stream");
  add(Fn::cudaStreamCreate, {name});
  return name;
}

Value Draft::buffer(const std::string& noun, std::optional<uint64_t> address) {
  auto& buffers = recording_.buffers;
  if (address) {
    const auto [known, is_new] = addresses_.emplace(*address, buffers.size());
    if (!is_new) return buffers[known->second].name;
  }
  std::string name = noun;
  while (places_.contains(name)) name = new_name(noun + "_");
  places_[name] = buffers.size();
  buffers.push_back(
      {.name = name, .address_mod_256 = address.value_or(0) % model::kBufferAlignment});
  return name;
}

void Draft::size_buffers() {
  auto& buffers = recording_.buffers;
  const model::Objects objects(calls());
  std::set<size_t> may_overlap;
  for (const model::Call& call : calls()) {
    for (const model::BufferUse& use : model::buffer_uses(call, objects)) {
      const size_t place = places_.at(use.buffer);
      buffers[place].size = std::max(buffers[place].size, use.size);
      if (&call == &calls().back() && !use.ragged && use.size > 0) may_overlap.insert(place);
    }
  }
  const model::Buffer* first = nullptr;
  uint64_t start = 0;
  uint64_t end = 0;
  for (const auto& [address, place] : addresses_) {
    if (!may_overlap.contains(place)) continue;
    model::Buffer& buffer = buffers[place];
    if (first != nullptr && address < end) {
      buffer.overlaps = first->name;
      buffer.overlap_offset = address - start;
    } else {
      first = &buffer;
      start = address;
    }
    end = std::max(end, model::checked_sum(address, buffer.size).value_or(0));
  }
}

model::Recording Draft::finish(const std::string& status) {
  size_buffers();
  model::Call& last = calls().back();
  last.status = status;
  model::Failure& failure = recording_.failure;
  failure.kind = status.empty() || last.succeeded() ? model::FailureKind::kRequested
                                                    : model::FailureKind::kStatus;
  failure.call = last.function->name;
  if (!status.empty()) failure.status = status;
  return std::move(recording_);
}

}  // namespace cudnnspy::importer
