// The choices of layout that are left to measurement.
//
// A kernel reads and writes any arrangement of channels, at a speed that depends on both. A site is
// a set of values that get one arrangement: the parts of a concat, or a kernel's results and what
// it adds to them. The one input that a kernel reads over and over, its source, belongs to another
// site, and may be converted for that kernel alone.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "passes/choose_layouts.h"

namespace burnish {

inline constexpr std::array arrangements{Channels::narrow, Channels::wide, Channels::last};

struct Sites {
  struct Site {
    std::vector<ValueId> owners;
    std::vector<Channels> options;  // Narrow is always the first.
  };

  // The sites that one group of fused nodes touches.
  struct Contact {
    ValueId reader;  // The group's first value.
    std::optional<int> source;
    std::optional<int> result;
  };

  std::vector<Site> sites;
  std::vector<Contact> contacts;  // By PlannedKernel::group.
};

struct Layouts {
  std::vector<Channels> sites;
  std::vector<Channels> reads;  // How each group reads its source, if it has one.

  bool operator==(const Layouts&) const = default;
};

// There are none in a graph with control flow.
Sites find_sites(const PlacedGraph& placed, const Target& target);

// The sites as `stored` and the sources as `read`, wherever that is an option.
Layouts uniform_layouts(const Sites& sites, Channels stored = Channels::narrow,
                        Channels read = Channels::narrow);

// "nwl/nnwl": a letter for each site, and then for each group.
std::string to_string(const Layouts& layouts);

// Empty unless the text suits these sites.
std::optional<Layouts> parse_layouts(std::string_view text, const Sites& sites);

PlacedGraph arrange(PlacedGraph placed, const Sites& sites, const Layouts& layouts,
                    const Target& target);

}  // namespace burnish
