// Converts the nodes of a function.
#pragma once

#include "frontend/spell/nested.h"
#include "frontend/tensorflow/model.h"

namespace burnish::tensorflow {

// What all the functions of one model share.
struct Conversion {
  const Model& model;
  StepLimit steps;
  bool lacks_operator = false;  // That is why it failed.
};

// Where nodes go.
struct Site {
  Conversion& conversion;
  Graph& graph;
  Known& known;
  int depth = 0;  // Of calls.

  Site within(spell::Nested& inside) const {
    return {conversion, inside.graph(), inside.known(), depth};
  }
};

// Adds what `function` computes from `arguments`. The results that are not wanted are left empty.
Items run(const Site& site, const Function& function, const Items& arguments,
          const std::optional<std::set<int>>& wanted = std::nullopt);

}  // namespace burnish::tensorflow
