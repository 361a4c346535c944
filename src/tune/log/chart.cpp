#include "tune/log/chart.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/text.h"

namespace burnish {
namespace {

constexpr double left = 52, right = 14, top = 10, bottom = 38;
constexpr int most_ticks = 12;

// From 0 at its low end to 1 at its high one.
double share_of(const Chart::Axis& axis, double value) {
  const auto scale = [&](double x) { return axis.is_logarithmic ? std::log(x) : x; };
  const double share = (scale(value) - scale(axis.low)) / (scale(axis.high) - scale(axis.low));
  return std::isnan(share) ? 0 : std::clamp(share, 0.0, 1.0);
}

// Powers of ten, or a few multiples of 1, 2 or 5 times one.
std::vector<double> ticks_of(const Chart::Axis& axis) {
  const auto power_below = [](double x) { return std::pow(10, std::floor(std::log10(x))); };
  const double rough = (axis.high - axis.low) / 4, power = power_below(rough);
  const double step = power * (rough < 1.5 * power ? 1 : rough < 3.5 * power ? 2 : 5);
  std::vector<double> ticks;
  for (int i = 0; i < most_ticks; ++i) {
    const double tick = axis.is_logarithmic ? power_below(axis.low) * std::pow(10, i)
                                            : (std::floor(axis.low / step) + i) * step;
    if (tick >= axis.low && tick <= axis.high) ticks.push_back(tick);
  }
  return ticks;
}

}  // namespace

std::string to_html(std::string_view text) {
  std::string html;
  for (const char c : printable(text)) {
    if (std::string_view("&<>\"'").find(c) == std::string_view::npos)
      html += c;
    else
      html += fmt::format("&#{};", static_cast<int>(c));
  }
  return html;
}

Chart::Chart(int width, int height, Axis x, Axis y)
    : width_(width), height_(height), x_(std::move(x)), y_(std::move(y)) {
  draw_axes();
}

Chart::Point Chart::place(Point point) const {
  return {left + share_of(x_, point.x) * (width_ - left - right),
          height_ - bottom - share_of(y_, point.y) * (height_ - top - bottom)};
}

void Chart::draw_axes() {
  constexpr const char* text = R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{:g}</text>)";
  for (const double x : ticks_of(x_)) {
    line({{{x, y_.low}, {x, y_.high}}}, "grid");
    body_ += fmt::format(text, place({x, y_.low}).x, height_ - bottom + 14, "middle", x);
  }
  for (const double y : ticks_of(y_)) {
    line({{{x_.low, y}, {x_.high, y}}}, "grid");
    body_ += fmt::format(text, left - 5, place({x_.low, y}).y + 4, "end", y);
  }
  body_ += fmt::format(R"(<text x="{}" y="{}" text-anchor="middle">{}</text>)",
                       (left + width_ - right) / 2, height_ - 6, to_html(x_.title));
  body_ += fmt::format(
      R"svg(<text transform="translate(12 {}) rotate(-90)" text-anchor="middle">{}</text>)svg",
      (top + height_ - bottom) / 2, to_html(y_.title));
}

void Chart::line(std::span<const Point> points, std::string_view style) {
  body_ += fmt::format(R"(<polyline class="{}" points=")", style);
  for (const Point point : points)
    body_ += fmt::format("{:.1f},{:.1f} ", place(point).x, place(point).y);
  body_ += "\"/>";
}

void Chart::dot(Point point, double radius, std::string_view style, std::string_view tooltip) {
  body_ += fmt::format(R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="{:.1f}")", style,
                       place(point).x, place(point).y, radius);
  body_ += tooltip.empty() ? "/>" : fmt::format("><title>{}</title></circle>", to_html(tooltip));
}

std::string Chart::svg(std::string_view label) const {
  return fmt::format(
      R"(<svg viewBox="0 0 {0} {1}" width="{0}" role="img" aria-label="{2}">{3}</svg>)", width_,
      height_, to_html(label), body_);
}

}  // namespace burnish
