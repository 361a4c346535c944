// The rows of a contraction, copied into the form that Intel's tile registers load: for each
// `line` of 64 bytes of terms, one place after another.
//
// Usually a place is a row, and its lines hold all its terms. But the windows of a convolution of
// stride 1 overlap. There a place is a pixel of the padded image, with its channels alone, and a
// tap is a distance between places. The places in the padding then give results too, which are
// dropped.
#pragma once

#include "schedule/cpu/contraction.h"

namespace burnish::cpu {

class AmxRows {
 public:
  static constexpr int64_t lanes = 16;

  explicit AmxRows(Contraction form);

  // Terms go by their taps, and then by their channel.
  const std::vector<Var>& term_axes() const { return term_axes_; }
  int64_t step_terms() const { return step_terms_; }
  int64_t steps() const {
    return divide_up(product(extents_of(term_axes_)).constant(), step_terms_);
  }

  // The places up to the last that has a result, and how many more their windows take in.
  Index places() const { return product(shape_) - reach_; }
  const Index& reach() const { return reach_; }
  int64_t lines() const { return lines_; }

  Buffer make_copy(int64_t places) const;
  // For the results of `count` places from `first` on.
  Stmt fill(const Buffer& copy, const Index& first, const Index& count) const;
  // Where a step of the product finds its terms for that place of the copy.
  Load at(const Buffer& copy, const Index& place, const Index& step) const;

  Substitution row_at(const Index& place) const;
  Expr has_result(const Index& place) const;

 private:
  void share_windows();

  Contraction form_;
  std::vector<Var> term_axes_;
  int64_t step_terms_;
  int64_t lines_;
  Shape shape_;     // Of the places: for each of the form's rows, its extent and any padding.
  Index distance_;  // Between places, in terms of the taps that share them.
  Index reach_;
  size_t shared_taps_ = 0;  // None, or all.
};

}  // namespace burnish::cpu
