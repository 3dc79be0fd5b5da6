#include "tools/plan/reasons.hpp"

#include <algorithm>
#include <cctype>

#include "core/api/status.hpp"
#include "core/model/private_paths.hpp"

namespace cudnnspy::plan {

bool is_refusal(std::string_view status) {
  const std::string_view category = api::status_category(status);
  return category == "CUDNN_STATUS_BAD_PARAM" || category == "CUDNN_STATUS_NOT_SUPPORTED";
}

std::string without_values(std::string_view reason) {
  std::string text;
  bool in_value = false;
  for (const char c : reason) {
    const auto is_word = [](unsigned char letter) { return std::isalnum(letter) || letter == '_'; };
    const bool starts_word = text.empty() || (!is_word(text.back()) && text.back() != '[');
    in_value = in_value ? is_word(c) : starts_word && c >= '0' && c <= '9';
    if (!in_value) text += c;
  }
  return text;
}

std::string recorded_check(const model::Recording& recording) {
  const model::Failure& failure = recording.failure;
  if (failure.kind != model::FailureKind::kStatus || !is_refusal(failure.status.value_or("")) ||
      std::ranges::count(recording.notes, model::kStandInNote) > 0) {
    return "";
  }
  // Later releases put a sentence with the values in front.
  const std::string reason = failure.own_reason().value_or("");
  const size_t at = reason.rfind(" at: ");
  return at != std::string::npos ? reason.substr(at + 5) : reason;
}

bool is_another_reason(const model::Recording& recording, const model::Environment& here,
                       const model::MaybeText& reason) {
  if (!reason || recording.environment.cudnn.version != here.cudnn.version) return false;
  const std::string then = without_values(recorded_check(recording));
  const std::string now = without_values(model::without_absolute_paths(*reason));
  // An imported log has the checks of each caller too.
  return now.find(then) == std::string::npos && then.find(now) == std::string::npos;
}

}  // namespace cudnnspy::plan
