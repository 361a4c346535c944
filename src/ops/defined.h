// An operator that a user defined, by a tensor expression.
#pragma once

#include "graph/graph.h"

namespace burnish::ops {

struct Definition {
  std::string name;  // An identifier.
  // One stage with one write. Given the requirements, it reads nothing outside its inputs.
  Kernel kernel;
  std::vector<Requirement> requirements;
};

class Defined final : public Op {
 public:
  // `sizes` says what the definition's symbols are in the graph.
  Defined(Definition definition, Substitution sizes);

  std::string name() const override { return definition_.name; }
  std::string attributes() const override;
  Pattern pattern() const override { return pattern_; }
  std::shared_ptr<const OwnSchedule> own_schedule() const override {
    return definition_.kernel.own_schedule;
  }
  std::vector<TensorType> infer(std::span<const TensorType> in, Requirements& needs) const override;
  Exprs compute(const Indices& at, std::span<const Operand> in) const override;

 private:
  const Stage& stage() const { return definition_.kernel.stages[0]; }
  const Expr& value() const { return stage().writes[0].value; }
  bool is_pointwise() const;
  bool reads_again() const;

  Definition definition_;
  Substitution sizes_;
  Pattern pattern_;
};

}  // namespace burnish::ops
