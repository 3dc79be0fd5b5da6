// GPUs by their market names. The compute capabilities are those of NVIDIA's page "CUDA GPUs".

#include <fmt/format.h>
#include "tools/import/format.hpp"

namespace cudnnspy::importer {
namespace {

struct GpuModels {
  const char* capability;
  const char* models;     // In lower case.
  const char* with = "";  // A word that the name must have too.
};

// The first row that fits counts.
constexpr GpuModels kGpuModels[] = {
    {"8.9", "500 1000 2000 3000 3500 4000 4500 5000 5880 6000", "ada"},
    {"12.0", "500 1000 2000 3000 4000 4500 5000 6000", "pro"},
    {"7.5", "3000 4000 5000 6000 8000", "rtx"},
    {"5.0", "110 130", "mx"},
    {"6.1", "150 230 250 330 350", "mx"},
    {"7.5", "450 550", "mx"},
    {"8.6", "570", "mx"},
    {"6.1", "x", "pascal"},
    {"6.1", "xp", "titan"},
    {"5.2", "x", "gtx"},
    {"7.0", "v", "titan"},
    {"7.5", "rtx", "titan"},
    {"3.5", "black z", "titan"},
    {"5.3", "nano", "jetson"},
    {"11.0", "thor", "jetson"},
    {"11.0", "thor", "nvidia"},
    {"12.1", "spark", "dgx"},
    {"3.0", "650 660 670 680 690 760 770 k10 k520 k600 k2000 k4000 k4200 k5000"},
    {"3.5", "710 720 780 920m k20 k40 k6000"},
    {"3.7", "k80"},
    {"5.0", "745 750 830m 840m 850m 930m 930mx 940m 940mx 950m 960m m10 m1200 k620 k1200 k2200"},
    {"5.2", "950 960 965m 970 980 m4 m6 m40 m60 m2000 m4000 m5000 m6000"},
    {"5.3", "tx1"},
    {"6.0", "p100 gp100"},
    {"6.1",
     "1030 1050 1060 1070 1080 p4 p6 p40 p400 p600 p620 p1000 p2000 p2200 p4000 p5000 p6000"},
    {"6.2", "tx2"},
    {"7.0", "v100 gv100"},
    {"7.2", "xavier"},
    {"7.5", "1630 1650 1660 2060 2070 2080 t4 t400 t500 t550 t600 t1000 t1200 t2000"},
    {"8.0", "a100 a800 a30"},
    {"8.6",
     "2050 3050 3060 3070 3080 3090 a2 a10 a16 a40 a400 a500 a1000 a2000 a3000 a4000 a4500 a5000 "
     "a5500 a6000"},
    {"8.7", "orin"},
    {"8.9", "4050 4060 4070 4080 4090 l2 l4 l20 l40"},
    {"9.0", "h100 h200 h800 h20 gh200"},
    {"10.0", "b100 b200 gb200"},
    {"10.3", "b300 gb300"},
    {"12.0", "5050 5060 5070 5080 5090"},
    {"12.1", "gb10"},
};

constexpr std::string_view kBrands[] = {"nvidia", "geforce", "tesla", "quadro", "jetson",
                                        "agx",    "grid",    "titan", "dgx",    "rtx",
                                        "gtx",    "gt",      "mx",    "pro"};

// Nothing else is called so.
constexpr std::string_view kUnmistakable =
    "p100 v100 a100 a800 h100 h200 h800 gh200 b200 gb200 b300 gb300 gb10 a10g l40s k80 a4000 "
    "a5000 a6000";

const char* capability_of(const std::string& model, const std::string& name) {
  for (const GpuModels& row : kGpuModels) {
    if (is_listed(model, row.models) && contains(name, row.with)) return row.capability;
  }
  // As in 2080Ti, V100S and K40c.
  const std::string stem = model.substr(0, model.find_last_of(kDigits) + 1);
  const bool has_variant = is_listed(model.substr(stem.size()), "ti s super m mx d g c x xm");
  return !stem.empty() && has_variant ? capability_of(stem, name) : nullptr;
}

// Whether a model with no brand before it is a GPU, and not a size or a variable.
bool is_meant_as_gpu(const Match& match, const std::string& name, std::string_view rest) {
  if (is_one_of(match.previous(), "-_./=[") || take_pattern("\tM", rest) ||
      take_pattern("x", rest)) {
    if (!name.ends_with("ti") && !is_one_of(match.previous(), " \n")) return false;
    if (is_digit(name[0]) && !name.ends_with("ti") && !name.ends_with("super")) return false;
  }
  if (is_listed(name, kUnmistakable) || name.ends_with("ti") || name.ends_with("super"))
    return true;
  const std::string lead = lowered(match.lead(32));
  const std::string_view label = std::string_view(lead).substr(0, lead.find_last_not_of(" \n") + 1);
  if ((label.ends_with(':') || label.ends_with('|')) && contains_any(label, {"gpu", "card"})) {
    return name.size() > 3 || !is_digit(name[0]);
  }
  const bool is_known_alone =
      is_digit(name[0]) ? name.size() == 4 && name >= "2060" && name[2] >= '6'
                        : is_listed(match.text.substr(0, name.size()), "T4 L4 A10 A40 L40 H20 P40");
  return is_known_alone && is_listed(last_word(label), "a an my on gpu");
}

}  // namespace

void read_gpu_name(Match& match, Findings& findings) {
  const std::string_view word = first_word(match.text.substr(0, 12));
  const auto starts_name = [&](std::string_view brand) {
    return lower(word[0]) == brand[0] && word.size() >= brand.size() && lower(word[1]) == brand[1];
  };
  if (word.size() < 2 || (is_word(match.previous()) && match.previous() != '_')) return;
  if (word.substr(0, 3).find_first_of(kDigits) == kNowhere &&
      std::ranges::none_of(kBrands, starts_name))
    return;

  std::string_view rest = match.text;
  const auto name_so_far = [&] { return match.text.substr(0, match.text.size() - rest.size()); };
  for (const std::string_view brand : kBrands) {
    // In "Titan RTX", that is the model.
    if (brand == "rtx" && contains(lowered(name_so_far()), "titan")) break;
    if (take_pattern(brand, rest) && !take_pattern("-", rest) && !take_pattern("_", rest))
      take_pattern(" ", rest);
    if (brand == "gtx" && take_pattern("titan", rest)) take_pattern(" ", rest);
  }
  const bool has_brand = rest.size() < match.text.size();
  std::string model = lowered(before(first_word(rest.substr(0, 16)), "_"));
  rest.remove_prefix(model.size());
  // nvidia-smi cuts a name short, as in "GeForce RTX 208...".
  if (has_brand && model.size() == 3 && is_digit(model[0]) && take_pattern("...", rest))
    model += '0';
  // Ada is also a person's name.
  const char* generation = model.ends_with("00") || model == "5880" ? " ada" : " (pascal)";
  for (const char* variant : {" ti", "-ti", " super", generation}) {
    std::string_view next = rest;
    if (take_pattern(variant, next) && (next.empty() || !is_word(next[0]))) rest = next;
  }
  std::string name(name_so_far());
  std::ranges::replace(name, '\n', ' ');
  std::erase_if(name,
                [last = ' '](char c) mutable { return std::exchange(last, c) == ' ' && c == ' '; });
  std::erase_if(name, [](char c) { return c == '(' || c == ')'; });
  const char* capability = model.empty() ? nullptr : capability_of(model, lowered(name));
  // "NVIDIA 470" is a driver.
  const bool is_driver = model.size() == 3 && is_digit(model[0]) && rest.starts_with('.');
  if (capability == nullptr || is_driver ||
      (!has_brand && !is_meant_as_gpu(match, lowered(name), rest)))
    return;
  match.after = rest;
  findings.state(match, fact::kGpu, fmt::format("{} ({})", name, capability));
}

}  // namespace cudnnspy::importer
