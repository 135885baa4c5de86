#include "analysis/metrics/weight_text.h"

#include <fmt/core.h>

#include "base/text/units.h"

namespace tracelode {
namespace {

std::string FormatWithNoun(int64_t amount, Unit unit) {
  if (unit == Unit::kSamples) return FormatCountOf(amount, "sample");
  if (unit == Unit::kEvents) return FormatCountOf(amount, "event");
  if (unit == Unit::kRanges) return FormatCountOf(amount, "range");
  return unit == Unit::kBlocks ? FormatCountOf(amount, "block") : FormatAmount(amount, unit);
}

}  // namespace

std::string FormatAmount(int64_t amount, Unit unit) {
  if (unit == Unit::kBytes) return FormatBytes(amount);
  return unit == Unit::kNanoseconds ? FormatDuration(amount) : FormatCount(amount);
}

std::string DescribeTotal(const Metric& metric, Weight total) {
  std::string amount = FormatWithNoun(total.value, metric.unit);
  if (total.variance > 0) amount += " ± " + FormatAmount(total.Error(), metric.unit);
  std::string detail = FormatWithNoun(total.detail, metric.detail_unit);
  if (metric.detail_unit == metric.unit && metric.remainder_name.empty()) return amount;
  if (metric.unit == Unit::kBytes && total.variance == 0) {
    detail = fmt::format("{} in {}", FormatCountOf(total.value, "byte"), detail);
  }
  if (!metric.remainder_name.empty()) {
    return fmt::format("{} ({} {}, {} {})", amount,
                       FormatAmount(total.value - total.detail, metric.unit), metric.remainder_name,
                       detail, metric.detail_name);
  }
  return total.detail == 0 ? amount : fmt::format("{} ({})", amount, detail);
}

}  // namespace tracelode
