#include "tools/replay/memory.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "core/cuda/facts.hpp"
#include "core/model/statistics.hpp"
#include "core/model/text.hpp"
#include "tools/replay/outcome.hpp"

namespace cudnnspy::replay {
namespace {

using api::Use;
using api::Word;
using model::MemoryKind;

constexpr uint64_t kLargestSummarised = uint64_t{4} << 30;

Word map(uint64_t size, int protection) {
  void* pages = mmap(nullptr, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) throw CannotRun("cannot map " + model::bytes_text(size) + " of memory");
  return api::to_word(pages);
}

}  // namespace

Word unreadable_address(uint64_t size) { return map(size, PROT_NONE); }

char* before_unreadable_memory(uint64_t size) {
  const uint64_t page = sysconf(_SC_PAGESIZE);
  const uint64_t readable = (size + page - 1) / page * page;
  auto* start = api::from_word<char*>(map(readable + page, PROT_READ | PROT_WRITE));
  if (mprotect(start + readable, page, PROT_NONE) != 0) throw CannotRun("cannot protect a page");
  return start + readable - size;
}

Memory::Memory(const model::Recording& recording, const model::Objects& objects, const Gpu& gpu,
               std::vector<std::string>& notes)
    : planned(recording, objects, notes), recording_(recording), gpu_(gpu), notes_(notes) {}

uint64_t Memory::size(const std::string& buffer) const {
  return planned.find(buffer) != nullptr ? planned.find(buffer)->size : 0;
}

bool Memory::resize(const std::string& buffer, uint64_t size) {
  const PlannedBuffer* found = planned.find(buffer);
  if (found == nullptr) return true;
  if (found->is_short) return false;
  if (places_.contains(buffer)) {
    if (size <= found->size) return true;
    if (planned.allocation_of(buffer).members.size() > 1) return false;
    places_.erase(buffer);
  }
  planned.buffers.at(buffer).size = size;
  return true;
}

void Memory::require_room_on_host() const {
  const uint64_t most = uint64_t{1} * sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 2;
  uint64_t total = 0;
  for (const auto& [name, buffer] : planned.buffers) {
    if (buffer.recorded->overlaps) continue;
    const plan::Allocation allocation = planned.allocation_of(name);
    const MemoryKind kind = allocation.base->memory;
    const bool is_pinned = kind == MemoryKind::kPinned || must_be_pinned(allocation);
    if (allocation.readable && !allocation.from_driver && !is_pinned) {
      for (const auto& member : allocation.members)
        total += std::min(member.buffer->size, plan::kMostHostBytesFilled);
    } else if (allocation.readable && (is_pinned || kind == MemoryKind::kManaged)) {
      total += std::min(allocation.size, most + 1);
    }
    if (total <= most) continue;
    throw CannotRun(fmt::format(
        "its host, pinned and managed buffers need more than {}, half of this machine's memory",
        model::bytes_text(most)));
  }
}

Word Memory::address(const std::string& buffer) {
  if (places_.empty()) require_room_on_host();
  if (!places_.contains(buffer)) place(planned.allocation_of(buffer));
  return places_.at(buffer).address;
}

void Memory::allocate_ahead() {
  for (const auto& [name, buffer] : planned.buffers) {
    if (buffer.use.use != Use::kWorkspace) address(name);
  }
}

// The recorded GPU could use ordinary host memory. On one that cannot, pinned memory is the
// nearest.
bool Memory::must_be_pinned(const plan::Allocation& allocation) const {
  const model::Device* recorded = recording_.environment.device();
  const model::BufferUse& use = planned.find(allocation.base->name)->use;
  return allocation.readable && allocation.base->memory == MemoryKind::kHost && !use.by_value &&
         recorded != nullptr && recorded->pageable_access && gpu_.absence().empty() &&
         !cuda::has_pageable_access(gpu_.driver(), gpu_.device());
}

void Memory::place(const plan::Allocation& allocation) {
  const bool pins = must_be_pinned(allocation);
  if (pins) {
    notes_.push_back(model::printable(allocation.base->name) +
                     " was in ordinary host memory, which this GPU cannot use, so it was pinned");
  }
  const Word start = !allocation.readable ? unreadable_address(allocation.size)
                     : allocation.from_driver || pins
                         ? allocate(*allocation.base, allocation.size)
                         : map(allocation.size, PROT_READ | PROT_WRITE);
  for (const auto& [buffer, offset] : allocation.members) {
    places_[buffer->recorded->name] = {start + offset, allocation.readable, allocation.on_device()};
    fill(*buffer);
    if (!buffer->points_into.empty() && allocation.readable) fill_with_addresses(*buffer);
  }
}

void Memory::fill_with_addresses(const PlannedBuffer& array) {
  constexpr uint64_t kAtOnce = 1 << 16;
  const Word first = address(array.points_into);
  const uint64_t count = array.size / sizeof(Word);
  for (uint64_t done = 0; done < count; done += kAtOnce) {
    std::vector<Word> block(std::min(kAtOnce, count - done));
    for (size_t i = 0; i < block.size(); ++i) block[i] = first + (done + i) * array.step;
    write(array.recorded->name, done * sizeof(Word),
          {reinterpret_cast<const char*>(block.data()), block.size() * sizeof(Word)});
  }
}

Word Memory::allocate(const model::Buffer& buffer, uint64_t size) {
  const bool elsewhere = plan::is_on_other_gpu(buffer, recording_);
  gpu_.use(elsewhere ? gpu_.second(model::printable(buffer.name)) : gpu_.device());
  const cuda::Driver& driver = gpu_.driver();
  const cuda::RelaxedCapture relaxed(driver);
  CUdeviceptr start = 0;
  const CUresult result =
      buffer.memory == MemoryKind::kManaged
          ? CUDNNSPY_DRIVER(driver, cuMemAllocManaged, &start, size, CU_MEM_ATTACH_GLOBAL)
      : buffer.memory == MemoryKind::kPinned || buffer.memory == MemoryKind::kHost
          ? CUDNNSPY_DRIVER(driver, cuMemHostAlloc, reinterpret_cast<void**>(&start), size, 0U)
          : CUDNNSPY_DRIVER(driver, cuMemAlloc, &start, size);
  gpu_.require(result, fmt::format("allocate {} of GPU memory for {}", model::bytes_text(size),
                                   model::printable(buffer.name)));
  gpu_.use(gpu_.device());
  return start;
}

void Memory::fill(const PlannedBuffer& buffer) const {
  const std::string& name = buffer.recorded->name;
  if (buffer.use.use == Use::kWorkspace || !places_.at(name).readable) return;
  const std::string block = buffer.pattern(buffer.size);
  const uint64_t total = places_.at(name).through_driver
                             ? buffer.size
                             : std::min(buffer.size, plan::kMostHostBytesFilled);
  for (uint64_t done = 0; done < total; done += block.size()) {
    write(name, done, std::string_view(block).substr(0, total - done));
  }
}

void Memory::write(const std::string& buffer, uint64_t offset, std::string_view bytes) const {
  const Place& place = places_.at(buffer);
  if (!place.through_driver) {
    std::memcpy(api::from_word<char*>(place.address + offset), bytes.data(), bytes.size());
    return;
  }
  const cuda::RelaxedCapture relaxed(gpu_.driver());
  const std::string what = "fill " + model::printable(buffer);
  gpu_.require(CUDNNSPY_DRIVER(gpu_.driver(), cuMemcpyHtoD, place.address + offset, bytes.data(),
                               bytes.size()),
               what);
  // From pageable memory the copy can still be under way, and other streams would not wait for it.
  gpu_.require(CUDNNSPY_DRIVER(gpu_.driver(), cuStreamSynchronize, nullptr), what);
}

std::optional<std::string> Memory::read(const std::string& buffer) {
  const Word start = address(buffer);
  const Place& place = places_.at(buffer);
  if (!place.readable) return {};
  if (!place.through_driver) return std::string(api::from_word<const char*>(start), size(buffer));
  std::string bytes(size(buffer), '\0');
  gpu_.require(CUDNNSPY_DRIVER(gpu_.driver(), cuMemcpyDtoH, bytes.data(), start, bytes.size()),
               "read " + model::printable(buffer));
  return bytes;
}

void Memory::refill_for(const model::Call& call) {
  for (const PlannedBuffer& buffer : planned.refills_for(call)) {
    address(buffer.recorded->name);
    fill(buffer);
  }
}

void Memory::restore_data() {
  for (const auto& [name, buffer] : planned.buffers) {
    const auto bytes = buffer.data();
    if (!bytes) continue;
    address(name);
    if (places_.at(name).readable) write(name, 0, std::string_view(*bytes).substr(0, buffer.size));
  }
}

std::vector<model::OutputSummary> Memory::summarise_outputs(const model::Call& call,
                                                            const model::Objects& objects) const {
  std::vector<model::OutputSummary> summaries;
  for (const model::BufferUse& use : model::buffer_uses(call, objects)) {
    const auto place = places_.find(use.buffer);
    if (!use.is_output() || !model::holds_reals(use) || place == places_.end() ||
        !place->second.through_driver ||
        use.size > std::min(size(use.buffer), kLargestSummarised)) {
      continue;
    }
    std::string bytes(use.size.value_or(0), '\0');
    if (CUDNNSPY_DRIVER(gpu_.driver(), cuMemcpyDtoH, bytes.data(), place->second.address,
                        bytes.size()) == CUDA_SUCCESS) {
      summaries.push_back(model::summarise(use, bytes));
    }
  }
  return summaries;
}

}  // namespace cudnnspy::replay
