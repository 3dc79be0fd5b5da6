// The format of the text that PyTorch prints when a legacy convolution fails: a Python snippet,
// then ConvolutionParams and the descriptors.

#include <fmt/format.h>

#include "core/api/data_type.hpp"
#include "core/model/text.hpp"
#include "tools/import/convolution.hpp"
#include "tools/import/format.hpp"

namespace cudnnspy::importer {
namespace {

constexpr size_t kMostTexts = 32;
constexpr size_t kLongestValue = 200;
constexpr size_t kMostDims = 8;

enum class Shape : uint8_t { kSection, kWord, kBrackets, kCommas };

struct Key {
  std::string_view text;
  Shape shape;
  std::string_view name;  // With a dot in front, it is a member of the section that it stands in.
};

// In the order that PyTorch prints them. Where one starts another, the longer comes first.
constexpr Key kKeys[] = {
    {"You can try to repro", Shape::kSection, "snippet"},
    {"torch.backends.cudnn.allow_tf32 = ", Shape::kWord, "snippet.allow_tf32"},
    {"data = torch.randn(", Shape::kBrackets, "snippet.dims"},
    {"], dtype=torch.", Shape::kWord, "snippet.dtype"},
    {"True).to(memory_format=torch.", Shape::kWord, "snippet.memory_format"},
    {"net = torch.nn.Conv", Shape::kCommas, "snippet.channels"},
    {"kernel_size=", Shape::kBrackets, "snippet.kernel_size"},
    {"], padding=", Shape::kBrackets, "snippet.padding"},
    {"], stride=", Shape::kBrackets, "snippet.stride"},
    {"], dilation=", Shape::kBrackets, "snippet.dilation"},
    {"], groups=", Shape::kWord, "snippet.groups"},
    {"ConvolutionParams", Shape::kSection, "parameters"},
    {"padding = ", Shape::kBrackets, "padding"},
    {"stride = ", Shape::kBrackets, "stride"},
    {"dilation = ", Shape::kBrackets, "dilation"},
    {"groups = ", Shape::kWord, "groups"},
    {"allow_tf32 = ", Shape::kWord, "allow_tf32"},
    {"input: TensorDescriptor", Shape::kSection, "input"},
    {"output: TensorDescriptor", Shape::kSection, "output"},
    {"weight: FilterDescriptor", Shape::kSection, "weight"},
    {"Pointer addresses:", Shape::kSection, "pointer"},
    {"Additional pointer addresses:", Shape::kSection, "additional"},
    {"Forward algorithm: ", Shape::kWord, "forward"},
    {"Backward data algorithm: ", Shape::kWord, "backward data"},
    {"Backward filter algorithm: ", Shape::kWord, "backward filter"},
    {"zdesc: TensorDescriptor", Shape::kSection, "fused"},
    {"type = ", Shape::kWord, ".type"},
    {"tensor_format = ", Shape::kWord, ".format"},
    {"nbDims = ", Shape::kWord, ".nbDims"},
    {"dimA = ", Shape::kCommas, ".dimA"},
    {"strideA = ", Shape::kCommas, ".strideA"},
    {"input: ", Shape::kWord, ".input"},
    {"output: ", Shape::kWord, ".output"},
    {"weight: ", Shape::kWord, ".weight"},
    {"grad_input: ", Shape::kWord, ".grad_input"},
    {"grad_weight: ", Shape::kWord, ".grad_weight"},
};
static_assert(std::size(kKeys) <= 64);

struct Pass {
  api::Fn function;
  const char* algorithm_key;
  const char* own_key;  // That only its text has.
};

constexpr Pass kPasses[] = {
    {api::Fn::cudnnConvolutionForward, "forward", "fused"},
    {api::Fn::cudnnConvolutionBackwardData, "backward data", "additional.grad_input"},
    {api::Fn::cudnnConvolutionBackwardFilter, "backward filter", "additional.grad_weight"},
};

bool is_section(const Key& key) {
  return key.shape == Shape::kSection || key.text.ends_with("algorithm: ");
}

// A web page may have joined the lines, so one can hold many keys.
void for_each_key(std::string_view line, const std::function<void(size_t at, size_t key)>& visit) {
  static const auto kByFirstLetter = [] {
    std::array<std::vector<size_t>, 256> keys;
    for (size_t key = 0; key < std::size(kKeys); ++key)
      keys[static_cast<uint8_t>(kKeys[key].text[0])].push_back(key);
    return keys;
  }();
  for (size_t at = 0; at < line.size(); ++at) {
    const char previous = at > 0 ? line[at - 1] : ' ';
    if (is_word(previous) && is_word(line[at])) continue;
    for (const size_t key : kByFirstLetter[static_cast<uint8_t>(line[at])]) {
      if (!line.substr(at).starts_with(kKeys[key].text)) continue;
      if (previous != '.' || kKeys[key].name != "allow_tf32") visit(at, key);
      break;
    }
  }
}

std::string_view value_after(std::string_view rest, const Key& key) {
  rest = rest.substr(0, kLongestValue);
  // These lines are cut if they lack their end, which for the input gives the memory format.
  if ((key.name == "snippet.dims" || key.name == "snippet.groups") && !contains(rest, ")"))
    return "";
  if (key.name == "snippet.dims" && after(rest, ")").starts_with('.') &&
      !contains(rest, "channels_last"))
    return "";
  if (key.shape == Shape::kSection) return key.name;
  if (key.shape == Shape::kWord) return first_word(rest);
  if (key.shape == Shape::kBrackets) {
    return rest.starts_with('[') && contains(rest, "]") ? before(rest.substr(1), "]") : "";
  }
  if (key.name == "snippet.channels") rest.remove_prefix(std::min(rest.size(), sizeof "2d"));
  // Each number is followed by a comma, so one without was cut.
  const size_t end = run_of(rest, "0123456789-, ").rfind(',');
  return end != kNowhere ? rest.substr(0, end) : "";
}

struct Text {
  // Keys are like "padding", "input.dimA", "pointer.input" and "snippet.groups".
  std::map<std::string, std::string> values;
  std::string status;
  uint64_t first_line = 0;
  uint64_t last_line = 0;
  uint64_t stream = 0;
  bool holds_wanted_line = false;
  std::string section;  // The latest.
  size_t position = 0;  // Of the latest key that is no member.
  uint64_t keys = 0;    // A bit for each section, and for each key of the snippet.
  bool has_section = false;

  [[nodiscard]] bool has(const std::string& key) const { return values.contains(key); }
  std::string operator[](const std::string& key) const { return has(key) ? values.at(key) : ""; }
  [[nodiscard]] Numbers numbers(const std::string& key) const {
    return integers_in("[" + (*this)[key] + "]");
  }
  [[nodiscard]] bool names(const Pass& pass) const {
    return has(pass.algorithm_key) || has(pass.own_key);
  }

  // A descriptor's dimensions or strides; empty unless all are there.
  [[nodiscard]] Numbers axes(const std::string& name, const char* member) const {
    const Numbers list = numbers(name + member);
    return integer_in((*this)[name + ".nbDims"]) == list.size() ? list : Numbers();
  }

  // Whether it has some of the descriptors and what follows them, but not all.
  [[nodiscard]] bool has_gaps() const {
    bool is_whole =
        has("groups") && has("additional") == (has("backward data") || has("backward filter"));
    for (const std::string name : {"input", "output", "weight"}) {
      is_whole &= has("pointer." + name) && !axes(name, ".dimA").empty() &&
                  (name == "weight" || !axes(name, ".strideA").empty());
    }
    return !is_whole && (has("parameters") || has("groups") || has("input"));
  }
};

ShownTensor tensor_in(const Text& text, const std::string& name) {
  const std::string type = text[name + ".type"];
  const std::string address = text["pointer." + name];
  // The last line of a paste may have been cut, and then has fewer digits than the others.
  const bool is_whole =
      address.size() >= text["pointer.input"].size() && text.has("pointer.output");
  return {api::find_data_type(type) != nullptr ? type : "", text.axes(name, ".dimA"),
          text.axes(name, ".strideA"), is_whole && address_in(address) ? address : ""};
}

std::string snippet_type(const Text& text) {
  if (text["snippet.dtype"] == "float") return spec::CUDNN_DATA_FLOAT;
  if (text["snippet.dtype"] == "double") return spec::CUDNN_DATA_DOUBLE;
  if (text["snippet.dtype"] == "half") return spec::CUDNN_DATA_HALF;
  throw Lacks("the data type");
}

// The descriptors are what cuDNN was given. The snippet can differ, so it only fills gaps.
Convolution convolution_in(const Text& text, Draft& draft) {
  Convolution made{
      {}, tensor_in(text, "input"), tensor_in(text, "output"), tensor_in(text, "weight")};
  ShownTensor& input = made.input;
  if (input.strides.empty() || made.output.strides.empty() || made.weight.dims.empty()) {
    draft.note(
        "The text lacks some of the descriptors, so they are worked out from the rest, with packed "
        "strides. PyTorch's snippet does not always match them.");
  }
  if (input.dims.empty()) input.dims = text.numbers("snippet.dims");
  if (input.dims.size() < 3 || input.dims.size() > kMostDims) throw Lacks("the input's shape");
  if (input.type.empty()) input.type = snippet_type(text);

  const auto word = [&](const std::string& key) {
    const bool may_be_cut = !text.has("input") && text.has("snippet." + key);
    return text[!text.has(key) || may_be_cut ? "snippet." + key : key];
  };
  made.groups = integer_in(word("groups")).value_or(0);
  if (made.groups <= 0 || made.groups > INT32_MAX) throw Lacks("the groups");
  if (Numbers& dims = made.weight.dims; dims.empty()) {
    const Numbers channels = text.numbers("snippet.channels");
    dims = text.numbers("snippet.kernel_size");
    if (channels.size() != 2 || dims.empty()) throw Lacks("the weight's shape");
    dims.insert(dims.begin(), {channels[1], channels[0] / made.groups});
  }
  const auto spatial = [&](const std::string& key) {
    Numbers list = text.numbers(text.has(key) ? key : "snippet." + key);
    if (list.size() < input.dims.size() - 2) throw Lacks("the " + key);
    list.resize(input.dims.size() - 2);  // PyTorch prints three, whatever the rank.
    return list;
  };
  made.before = spatial("padding");
  made.stride = spatial("stride");
  made.dilation = spatial("dilation");
  if (made.output.dims.empty()) made.output.dims = made.output_dims();
  made.channels_last =
      text.has("snippet.memory_format") ||
      (!input.strides.empty() && input.strides[1] == 1 && input.strides.back() != 1);
  if (text.has("weight.nbDims")) made.weight_format = text["weight.format"];
  for (ShownTensor* tensor : {&input, &made.output, &made.weight}) {
    if (tensor->type.empty()) tensor->type = input.type;
    if (!tensor->address.empty()) continue;
    draft.note("The text lacks some of the addresses, so those buffers are aligned.");
  }

  // As PyTorch sets it up.
  const bool is_short =
      ops::is_among(input.type, {spec::CUDNN_DATA_HALF, spec::CUDNN_DATA_BFLOAT16});
  made.compute_type = is_short ? spec::CUDNN_DATA_FLOAT : input.type;
  if (is_short) made.math_type = "CUDNN_TENSOR_OP_MATH (1)";
  if (input.type == spec::CUDNN_DATA_FLOAT && is_listed(word("allow_tf32"), "false False"))
    made.math_type = "CUDNN_FMA_MATH (3)";
  return made;
}

void append_pass(Draft& draft, const Text& text, const Pass& pass) {
  const api::Function& function = api::function(pass.function);
  Convolution convolution = convolution_in(text, draft);
  if (!text.names(pass)) {
    draft.note(fmt::format(
        "The text does not name the call, so it is taken to be {}. PyTorch names none when its "
        "search for an algorithm fails.",
        function.name));
  }
  if (text.has("fused")) draft.note("The bias and activation of the fused call are left out.");
  if (!text.has(pass.algorithm_key))
    draft.note("The text names no algorithm, so it is PyTorch's default.");
  convolution.algorithm = text.has(pass.algorithm_key) ? text[pass.algorithm_key] : "1";
  draft.note("The text holds neither the workspace nor the math type, so the first is " +
             model::bytes_text(convolution.ample_workspace()) +
             " and the second is PyTorch's default.");
  append_convolution(draft, function, convolution);
}

class PytorchReader : public Reader {
 public:
  explicit PytorchReader(Context& context) : context_(context), choice_(context.choice) {}

  std::string_view read(const Line& line, std::string_view text) override {
    if (text.empty() || (streams_.size() == kMostStreams && !streams_.contains(line.stream)))
      return text;
    if (line.kind == Line::Kind::kErrorText && line.may_be_wrapped && wrapped_.first_line == 0) {
      wrapped_.first_line = line.number;
    }
    Stream& stream = streams_[line.stream];
    if (std::string status = status_in(text); !status.empty()) stream.status = std::move(status);
    for_each_key(text, [&](size_t at, size_t key) {
      add(stream, key, value_after(text.substr(at + kKeys[key].text.size()), kKeys[key]), line);
    });
    return text;
  }

  void finish() override {
    uint64_t mixed_at = 0;
    for (auto& [id, stream] : streams_) {
      close(stream);
      if (stream.is_mixed && stream.has_dims && mixed_at == 0) mixed_at = stream.first_line;
    }
    std::erase_if(texts_, [&](const Text& text) { return streams_[text.stream].is_mixed; });
    const bool is_wrapped = wrapped_.first_line != 0;
    if (mixed_at != 0 && texts_.empty()) {
      const Damage damage = is_wrapped ? wrapped_ : Damage{Fault::kMixed, mixed_at};
      context_.refuse(choice_.line ? Rank::kDamage : Rank::kErrorText, damage.message());
    }
    if (is_wrapped) context_.refuse(Rank::kDamage, wrapped_.message());
    if (texts_.empty() || texts_.front().first_line > choice_.line.value_or(UINT64_MAX)) return;
    if (!context_.damage.empty() && context_.damage.front().spreads()) {
      context_.refuse(Rank::kErrorText, context_.damage.front().message());
    }
    for (const Text& text : texts_) offer(text);
  }

 private:
  struct Stream {
    Text text;
    std::string status;    // The last that was named.
    uint64_t starts = 0;   // Bits: the keys that its earlier texts start with.
    uint64_t lacking = 0;  // And those that one of them could still go on with.
    uint64_t first_line = 0;
    bool is_mixed = false;
    bool has_dims = false;
  };

  void add(Stream& stream, size_t index, std::string_view value, const Line& line) {
    const Key& key = kKeys[index];
    const std::string name(key.name);
    Text& text = stream.text;
    const bool is_member = name.starts_with('.');
    if (!is_member) {
      // Going back in the order starts another text.
      if (index < text.position || text.has(name)) close(stream);
      text.position = index;
      text.has_section |= is_section(key);
      if (is_section(key) || name.starts_with("snippet")) text.keys |= uint64_t{1} << index;
    }
    if (key.shape == Shape::kSection) text.section = name;
    if (value.empty() || (is_member && text.section.empty())) return;
    stream.has_dims |= name == ".dimA" || name == "snippet.dims";
    if (text.values.empty()) {
      text.first_line = line.number;
      text.stream = line.stream;
      text.status = std::exchange(stream.status, "");
    }
    text.last_line = line.number;
    text.holds_wanted_line |= line.number == choice_.line;
    text.values.emplace(is_member ? text.section + name : name, value);
  }

  void close(Stream& stream) {
    Text text = std::exchange(stream.text, {});
    // One that starts late, and has what an earlier one lacks, is the rest of that one.
    const uint64_t start = text.keys & -text.keys;
    stream.is_mixed |= (stream.starts & (start - 1)) != 0 && (text.keys & stream.lacking) != 0;
    if (text.has_section) {
      if (stream.starts == 0) stream.first_line = text.first_line;
      stream.starts |= start;
      stream.lacking |= ~(text.keys | (start - 1));
    }
    const bool has_shape = text.has("input.dimA") || text.has("weight.dimA") ||
                           text.has("parameters") || text.has("snippet.dims") ||
                           text.has("snippet.dtype");
    if (!has_shape || text.last_line < choice_.line) return;
    const auto order = [](const Text& each) {
      return std::pair(!each.holds_wanted_line, each.first_line);
    };
    const auto place = std::ranges::upper_bound(texts_, order(text), {}, order);
    texts_.insert(place, std::move(text));
    if (texts_.size() > kMostTexts) texts_.pop_back();
  }

  // The pass is the one that the text names, or else the first that is wanted.
  void offer(const Text& text) {
    const bool names_one =
        std::ranges::any_of(kPasses, [&](const Pass& each) { return text.names(each); });
    const Pass* pass = nullptr;
    for (const Pass& each : kPasses) {
      if (!choice_.matches(api::function(each.function))) continue;
      if (names_one ? text.names(each) : pass == nullptr) pass = &each;
    }
    if (pass == nullptr) return;
    if (wrapped_.first_line != 0 && text.has_gaps())
      return context_.refuse(Rank::kErrorText, wrapped_.message());
    const auto make = [this, &text, pass] { return recording_of(text, *pass); };
    context_.candidates.emplace(Rank::kErrorText,
                                Candidate{"PyTorch's text", text.first_line, make});
  }

  [[nodiscard]] model::Recording recording_of(const Text& text, const Pass& pass) const {
    Draft draft(context_.release);
    draft.note(fmt::format("Imported from PyTorch's error text at line {}.", text.first_line));
    append_pass(draft, text, pass);
    // People often put the exception below the text, or in the title above it.
    const auto& named = context_.named;
    const bool is_anothers =
        named.stream != text.stream && std::ranges::count(texts_, named.stream, &Text::stream) > 0;
    const std::string& status = text.status.empty() && !is_anothers ? named.status : text.status;
    model::Recording recording = context_.conclude(draft, choice_.status.empty() ? status : "");
    recording.environment.frameworks.push_back({"PyTorch"});
    return recording;
  }

  Context& context_;
  const Choice& choice_;
  std::map<uint64_t, Stream> streams_;
  std::vector<Text> texts_;          // The first few, after one that holds the wanted line.
  Damage wrapped_{Fault::kWrapped};  // Its first line is 0 if no line may have been wrapped.
};

}  // namespace

void recognise_pytorch(Line& line) {
  bool has_section = false;
  for_each_key(line.text, [&](size_t at, size_t key) {
    has_section |= is_section(kKeys[key]);
    if (std::exchange(line.kind, Line::Kind::kErrorText) == Line::Kind::kErrorText) {
      line.is_paragraph = has_section;
    } else {
      line.start = at;
      line.order = key;
      line.starts_section = has_section;
    }
  });
}

std::unique_ptr<Reader> pytorch_reader(Context& context) {
  return std::make_unique<PytorchReader>(context);
}

}  // namespace cudnnspy::importer
