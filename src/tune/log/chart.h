// Small SVG charts for a page.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace burnish {

// Any text, as it must be spelled in an element or a quoted attribute to stay text.
std::string to_html(std::string_view text);

class Chart {
 public:
  struct Axis {
    std::string title;
    double low;
    double high;
    bool is_logarithmic = false;
  };

  struct Point {
    double x;
    double y;
  };

  Chart(int width, int height, Axis x, Axis y);

  // A `style` is a class of the page's. What lies outside the axes is drawn at their edge.
  void line(std::span<const Point> points, std::string_view style);
  void dot(Point point, double radius, std::string_view style, std::string_view tooltip = "");

  std::string svg(std::string_view label) const;

 private:
  Point place(Point point) const;
  void draw_axes();

  int width_;
  int height_;
  Axis x_;
  Axis y_;
  std::string body_;
};

}  // namespace burnish
