// The API spec as tables. docs/spec.md explains each role and option.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "api_names.hpp"
#include "core/api/abi.hpp"

namespace cudnnspy::api {

// A library whose calls are traced.
struct Library {
  LibraryId id;
  const char* title;
  const char* file_stem;  // Its sonames, up to ".so".
  EnumId statuses;
  const char* success;           // The name of status 0.
  const char* marker;            // A function that every copy of it has.
  std::optional<Fn> last_error;  // Reads this thread's last error text, and clears it.
};

using VersionId = uint8_t;
using VersionMask = uint32_t;

// A release line with one ABI, such as cuDNN 9 or cudart 10.2.
struct Version {
  LibraryId library;
  const char* label;
  const char* soname;
  const char* tag;  // Its ELF symbol version; empty if it has none.
};

// The two long tables, of enumerators and of parameters, hold their texts and not pointers to them.
// Every process under the shim would otherwise copy and relocate those pages as it starts.
struct Enumerator {
  enum Trait : uint16_t {
    kInforms = 1 << 0,
    kSticky = 1 << 1,
    kGeneral = 1 << 2,
    kExhausted = 1 << 3,
    kAppends = 1 << 4,
    kBuffers = 1 << 5,
    kConstant = 1 << 6,
    kCode = 1 << 7,
    kSteers = 1 << 8,
    kWrites = 1 << 9,
    kHardware = 1 << 10,
    kRefuses = 1 << 11,
    kText = 1 << 12,
  };
  char name[kEnumeratorNameSize];
  int32_t value;
  VersionMask versions;
  uint16_t traits;
};

struct Enum {
  const char* name;
  std::span<const Enumerator> members;

  [[nodiscard]] const Enumerator* find(int64_t value, VersionId version) const;
  // Prefers the version's own value, since statuses were renumbered.
  [[nodiscard]] const Enumerator* find(std::string_view member,
                                       std::optional<VersionId> version = {}) const;
  [[nodiscard]] bool has_trait(std::string_view member, uint16_t trait) const;
};

struct ObjectType {
  const char* name;
  const char* noun;
  bool live;
  bool is_handle;
};

enum class Element : uint8_t {
  kInt32,
  kUint32,
  kInt64,
  kUint64,
  kFloat,
  kDouble,
  kBool,
  kChar,
  kFraction,
  kEnum,
  kAddress,
  kObject,
};

struct Type {
  Element element;
  uint16_t index;  // Into kEnums or kObjectTypes.

  [[nodiscard]] size_t size() const {
    static constexpr uint8_t kSizes[] = {4, 4, 8, 8, 4, 8, 1, 1, 16, 4, 8, 8};
    return kSizes[static_cast<size_t>(element)];
  }
  [[nodiscard]] bool is(ObjectId id) const {
    return element == Element::kObject && index == static_cast<uint16_t>(id);
  }
  // Whether it is a library's handle, which belongs to a device and has a stream.
  [[nodiscard]] bool is_handle() const;
};

enum class Role : uint8_t {
  kValue,
  kStruct,
  kAddress,
  kKernel,
  kCreates,
  kSets,
  kDestroys,
  kReads,
  kFills,
  kArray,
  kScale,
  kElement,
  kBuffer,
  kOutput,
  kScratch,
  kAttribute,
  kAttributeResult,
};

enum class Use : uint8_t {
  kIn,
  kOut,
  kChanges,
  kWorkspace,
  kLengths,
  kIndices,
  kProduces,
  kConsumes,
  kUpdates,
};

struct Length {
  enum Kind : uint8_t { kFixed, kParameter, kDimension, kSum, kBytes };
  Kind kind = kFixed;
  uint8_t parameter = 0;
  uint8_t number = 1;  // The length, what to take off the parameter, or which dimension.
};

// A buffer's size in bytes is a list of these, with each operator before its operands.
struct SizeTerm {
  enum Kind : uint8_t {
    kUnknown,
    kNumber,
    kValue,      // Of an integer or enum parameter.
    kSpan,       // The bytes of a descriptor's tensor, or the sum over an array of descriptors.
    kDimension,  // Of a descriptor's tensor; the number says which.
    kItem,       // The bytes of one element, of a descriptor or a data type.
    kType,       // 1. It only gives the buffer a descriptor's data type.
    kSum,
    kDifference,
    kProduct,
    kEqual,
    kChoice,  // The second operand unless the first is 0, and then the third.
  };
  Kind kind;
  uint8_t parameter;
  uint32_t number;
};

// The attributes that one function sets or gets. An attribute is an enumerator.
struct AttributeTable {
  // What is newer than the spec is taken for an enum.
  static constexpr Type kUnlisted{Element::kInt32, 0};
  static constexpr Type kText{Element::kChar, 0};

  uint8_t name_at;  // The parameter that names the attribute.
  uint8_t type_at;  // The enum parameter that decides the elements' type, which may be the same.
  ObjectId owner;
  std::optional<int32_t> constant;  // The attribute with that trait.
  std::span<const Type> types;
  size_t (*capacity)(int32_t attribute);  // In elements; 0 for any number.
  bool (*appends)(int32_t attribute);
  bool (*is_text)(int32_t attribute);

  [[nodiscard]] Type type(int64_t value) const {
    return static_cast<uint64_t>(value) < types.size() ? types[value] : kUnlisted;
  }
};

inline constexpr uint8_t kNoParameter = 0xff;
inline constexpr uint32_t kLongestArray = 1 << 24;

struct Parameter {
  char name[kParameterNameSize];
  Role role;
  Type type;
  Length length{};
  Use use = Use::kIn;
  uint8_t typed_by = kNoParameter;
  uint8_t returned = kNoParameter;  // The output that says how many elements were written.
  uint16_t stride = 0;              // Bytes of one scratch element.
  uint32_t limit = kLongestArray;   // No longer array is captured.
  char extent[kExtentSize] = "";    // A buffer's size as the spec writes it.
  uint16_t size = 0;                // Where its terms begin in kSizeTerms.
  const AttributeTable* attributes = nullptr;  // Only for an attribute's elements.

  // Whether a getter is handed objects to fill. Those of another kind than its own are outputs.
  [[nodiscard]] bool fills_objects_of(Type elements) const {
    return role == Role::kAttributeResult && elements.is(attributes->owner);
  }
  [[nodiscard]] bool needs_producer() const {
    return use == Use::kConsumes || use == Use::kUpdates;
  }
};

enum class Returns : uint8_t { kStatus, kNumber, kText, kNothing };

// How far a candidate for a problem has come. Success at one stage answers for those before it.
enum class Stage : uint8_t { kNone, kSearch, kEngine, kPlan, kRun };
inline constexpr size_t kStageCount = 5;

struct Function {
  enum Flag : uint32_t {
    kQuery = 1 << 0,
    kIrregular = 1 << 1,
    kEchoes = 1 << 2,
    kLaunches = 1 << 3,
    kSynchronizes = 1 << 4,
    kAllocates = 1 << 5,
    kResets = 1 << 6,
    kNoReplay = 1 << 7,
    kPolls = 1 << 8,
    kBeginsCapture = 1 << 9,
    kFrees = 1 << 10,
    kLeavesTraces = 1 << 11,  // Fills a descriptor or produces an opaque buffer.
    kMarks = 1 << 12,
    kOrders = 1 << 13,
    kComputes = 1 << 14,  // Of a library of operations, as opposed to CUDA itself.
    kCheapQueries = 1 << 15,
    kCreatesHandle = 1 << 16,
    kLoads = 1 << 20,
    kSwitches = 1 << 21,
    kInPlace = 1 << 24,  // It creates its object in memory that the caller gives.
  };
  const char* name;
  Fn id;
  LibraryId library;
  Returns returns;
  VersionMask versions;
  uint32_t flags;
  uint8_t slot;
  uint8_t problem_group;
  Stage stage;
  uint8_t subject;    // The parameter whose object it creates, sets or destroys.
  uint8_t data_type;  // The parameter that gives the subject its data type.
  uint8_t attribute;  // The parameter with the elements of the attribute that it sets or gets.
  uint64_t indirect;  // A bit for each parameter whose word is not the whole argument.
  const char* informs;
  std::span<const Parameter> parameters;
  Word (*invoke)(void* function, const Word* words);

  [[nodiscard]] bool has(uint32_t flag) const { return (flags & flag) != 0; }
  [[nodiscard]] bool exists_in(VersionId version) const { return (versions >> version & 1) != 0; }
  [[nodiscard]] constexpr bool subject_is(Role role) const {
    return subject != kNoParameter && parameters[subject].role == role;
  }
  // Null unless it sets an attribute.
  [[nodiscard]] const AttributeTable* settable_attributes() const {
    const bool sets = attribute != kNoParameter && parameters[attribute].role == Role::kAttribute;
    return sets ? parameters[attribute].attributes : nullptr;
  }
  // A library of operations needs none until it has a handle.
  [[nodiscard]] bool needs_gpu() const { return !has(kComputes) || has(kCreatesHandle); }
  [[nodiscard]] std::optional<size_t> index_of(std::string_view parameter) const;
};

struct QueryArgument {
  enum Kind : uint8_t {
    kParameter,  // The argument of the call that asks.
    kConstant,
    kAnswer,  // An output, with what that parameter of the call should be.
    kCount,   // An output, with the number of answers.
  };
  Kind kind;
  int32_t value;  // The parameter, or the constant.
};

// A function that says what a call's arguments should be, with the library and GPU at hand.
struct Query {
  enum Kind : uint8_t {
    kSizes,       // Of scratch or reserve spaces.
    kHeuristics,  // Algorithms, best first. Each answer begins with one, and then its status.
  };
  Fn about;
  Kind kind;
  Fn function;
  std::span<const QueryArgument> arguments;
};

extern const Library kLibraries[kLibraryCount];
extern const Version kVersions[kVersionCount];
extern const Enum kEnums[kEnumCount];
extern const ObjectType kObjectTypes[kObjectTypeCount];
extern const Function kFunctions[kFunctionCount];
extern const SizeTerm kSizeTerms[];
extern const Query kQueries[kQueryCount];

constexpr bool is_blas(LibraryId id) {
  return id == LibraryId::cublas || id == LibraryId::cublasLt;
}

// Whether it runs a cuBLAS product, or asks how one could be run.
constexpr bool is_about_product(const Function& function) {
  return is_blas(function.library) && function.stage != Stage::kNone;
}

// For code about cuDNN alone: where cudnnBackendSetAttribute and its getter have these.
inline constexpr size_t kAttributeNameAt = 1;
inline constexpr size_t kAttributeTypeAt = 2;
inline constexpr size_t kElementCountAt = 3;
inline constexpr size_t kElementsAt = 4;       // Of the setter.
inline constexpr size_t kReturnedCountAt = 4;  // Of the getter.

// cudaStreamLegacy and cudaStreamPerThread.
inline constexpr Word kLegacyStream = 1;
inline constexpr Word kPerThreadStream = 2;
inline constexpr Word kLastSpecialStream = kPerThreadStream;

inline const Library& library(LibraryId id) { return kLibraries[static_cast<size_t>(id)]; }
inline const Function& function(Fn id) { return kFunctions[static_cast<size_t>(id)]; }
inline const Enum& enumeration(EnumId id) { return kEnums[static_cast<size_t>(id)]; }

inline bool Type::is_handle() const {
  return element == Element::kObject && kObjectTypes[index].is_handle;
}

// What a cudnnBackendAttributeType_t stands for.
inline Type attribute_type(int64_t value) {
  return function(Fn::cudnnBackendSetAttribute).parameters[kElementsAt].attributes->type(value);
}

// Several where the signature changed between versions.
std::span<const Function> functions_named(std::string_view name);
const Function* find_function(std::string_view name, VersionId version);

std::optional<VersionId> version_by_tag(std::string_view tag);
std::optional<VersionId> version_by_label(LibraryId library, std::string_view label);

// The first of that kind, or null.
const Query* find_query(const Function& about, Query::Kind kind);

}  // namespace cudnnspy::api
