#include "tune/log/timeline.h"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/vta/isa.h"

namespace burnish {

std::string draw_timeline(const Timeline& timeline, double ms) {
  constexpr double labels = 64, width = 960, lane = 22, gap = 4, fullest = 9;
  std::string body;
  double floor = 0;
  for (size_t i = 0; i < std::min(timeline.size(), vta::all_modules.size()); ++i) {
    floor += lane + gap;
    const double part = width / static_cast<double>(std::max<size_t>(timeline[i].size(), 1));
    std::string outline = fmt::format("M{} {}", labels, floor);
    for (const char digit : timeline[i])
      outline +=
          fmt::format("V{:.1f}h{:.2f}",
                      floor - lane * std::clamp<double>(digit - '0', 0, fullest) / fullest, part);
    body += fmt::format(R"(<text y="{0}">{1}</text><path class="grid" d="M{2} {3}h{4}"/>)"
                        R"(<path class="{1}" d="{5}V{3}z"/>)",
                        floor - 6, to_string(vta::all_modules[i]), labels, floor, width, outline);
  }
  return fmt::format(
      R"(<svg viewBox="0 0 {0} {1}" width="{0}" role="img" aria-label="When each module is busy">)"
      R"({2}<text x="{3}" y="{4}">0</text><text x="{0}" y="{4}" text-anchor="end">{5:.4g} ms</text>)"
      "</svg>",
      labels + width, floor + 18, body, labels, floor + 14, ms);
}

}  // namespace burnish
