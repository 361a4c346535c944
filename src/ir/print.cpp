#include "ir/print.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "ir/instructions.h"
#include "ir/own_schedule.h"
#include "ir/strands.h"

namespace burnish {
namespace {

// A model's names may be any text, which must not read as an expression.
std::string as_name(const std::string& text) {
  const auto is_letter = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
  };
  const auto is_allowed = [&](char c) { return is_letter(c) || (c >= '0' && c <= '9'); };
  return !text.empty() && is_letter(text[0]) && std::ranges::all_of(text, is_allowed)
             ? text
             : fmt::format("{:?}", text);
}

class Printer {
 public:
  explicit Printer(bool anonymous = false) : anonymous_(anonymous) {}

  std::string take() { return std::move(text_); }

  template <class Range>
  std::string list(const Range& items) {
    std::string text;
    for (const auto& item : items) text += (text.empty() ? "" : ", ") + show(item);
    return text;
  }

  std::string show(const Var& var) { return name_of(var_names_, var, "v"); }
  std::string show(const Buffer& buffer) { return name_of(buffer_names_, buffer, "b"); }

  std::string show(const Index& index) {
    std::string text;
    const auto add = [&](int64_t coefficient, const std::string& magnitude) {
      if (text.empty())
        text = coefficient < 0 ? "-" : "";
      else
        text += coefficient < 0 ? " - " : " + ";
      text += magnitude;
    };
    for (const Term& term : index.terms()) {
      const int64_t size = std::abs(term.coefficient);
      add(term.coefficient,
          size == 1 ? show(term.atom) : fmt::format("{}*{}", size, show(term.atom)));
    }
    if (text.empty()) return std::to_string(index.offset());
    if (index.offset() != 0) add(index.offset(), std::to_string(std::abs(index.offset())));
    return text;
  }

  std::string show(const Expr& x) {
    if (const auto found = shared_.find(x); found != shared_.end()) return found->second;
    const Overloaded cases{
        [&](const Constant& known) {
          const std::string number = is_float(x.dtype()) ? fmt::format("{}", known.value.real)
                                                         : std::to_string(known.value.integer);
          if (x.dtype() == DType::f32) return number + "f";
          return x.dtype() == DType::i64 ? number
                                         : fmt::format("{}({})", to_string(x.dtype()), number);
        },
        [&](const IndexValue& value) { return show(value.index); },
        [&](const Load& read) { return element(read.buffer, read.indices); },
        [&](const Apply& apply) {
          const bool converts = apply.fn == Fn::cast || apply.fn == Fn::bitcast;
          const std::string type = converts ? fmt::format("<{}>", to_string(x.dtype())) : "";
          return fmt::format("{}{}({})", to_string(apply.fn), type, list(apply.arguments));
        },
        [&](const Lookup& found) {
          const std::string axis = axes({found.var}), position = show(found.position);
          return fmt::format("lookup({} at {}: {})", axis, position, show(found.body));
        },
        [&](const Reduced& total) {
          const Reduction& reduction = *total.reduction;
          const std::string over = axes(reduction.axes);
          return fmt::format(
              "{}({}: {}){}", to_string(reduction.reducer), over, list(reduction.sources),
              reduction.sources.size() > 1 ? fmt::format(".{}", total.component) : "");
        }};
    return std::visit(cases, x.node().value);
  }

  std::string show(const Layout& layout) {
    std::string text = fmt::format("strides [{}]", list(layout.strides));
    if (layout.blocking)
      text += fmt::format(" axis {} in blocks of {}", layout.blocking->axis, layout.blocking->size);
    if (layout.halo)
      text += fmt::format(" halo [{}]+[{}] of {}", fmt::join(layout.halo->before, ", "),
                          fmt::join(layout.halo->after, ", "), layout.halo->fill);
    return text;
  }

  void print(const Kernel& kernel) {
    for (const Parameter& input : kernel.inputs)
      line(declare(input.is_constant ? "constant" : "input", input.buffer));
    for (const Buffer& output : kernel.outputs) line(declare("output", output));
    for (const Buffer& own : private_buffers(kernel)) line(declare("private", own));
    for (const Stage& stage : kernel.stages)
      nested(fmt::format("stage({})", axes(stage.axes)), [&] { print(Store{stage.writes}); });
    if (kernel.loops) print(*kernel.loops);
    if (kernel.own_schedule) line("own schedule " + kernel.own_schedule->digest);
  }

  void print(const Function& function) {
    nested(fmt::format("function {}({})", function.name, list(function.symbols)), [&] {
      for (const Buffer& buffer : function.buffers) line(declare("parameter", buffer));
      print(function.body);
    });
  }

  void print(const Program& program) {
    for (const Function& function : program.functions) text_ += to_string(function) + "\n";
    print(program.host, [&](int number) {
      const Step& step = program.steps[number];
      const std::string buffers = list(step.buffers), symbols = list(step.symbols);
      return fmt::format("{}({}{}{})", program.functions[step.function].name, buffers,
                         symbols.empty() ? "" : "; ", symbols);
    });
  }

  void print(const HostProgram& host, std::function<std::string(int)> show_step) {
    requirements_ = host.requirements;
    show_step_ = std::move(show_step);
    nested(fmt::format("program({})", list(host.symbols)), [&] {
      for (const int requirement : host.entry_checks) print(host::Check{requirement});
      for (const auto& [var, value] : host.offsets) line(binding(var, value));
      for (const Buffer& buffer : host.inputs) line(declare("input", buffer));
      for (const Buffer& buffer : host.outputs) line(declare("output", buffer));
      line(fmt::format("arena of {} bytes", show(host.arena_bytes)));
      for (const auto& [buffer, offset_bytes, slot] : host.regions) {
        const std::string region = element(buffer, buffer.shape());
        line(slot ? fmt::format("{} in slot {}", region, *slot)
                  : fmt::format("{} at {}", region, show(offset_bytes)));
      }
      print(host.body);
    });
  }

 private:
  template <class Named>
  std::string name_of(std::map<Named, std::string>& names, const Named& named, const char* stem) {
    const auto [entry, is_new] = names.try_emplace(named);
    if (!is_new) return entry->second;
    const std::string name = anonymous_ ? stem : as_name(named.name());
    const int earlier = uses_[name]++;
    return entry->second = earlier == 0 ? name : fmt::format("{}'{}", name, earlier);
  }

  std::string show(const Atom& atom) {
    if (atom->kind == AtomKind::var) return show(Var(atom));
    if (atom->kind == AtomKind::min || atom->kind == AtomKind::max)
      return fmt::format("{}({})", atom->kind == AtomKind::min ? "min" : "max",
                         list(atom->operands));
    const char* sign =
        atom->kind == AtomKind::product ? "*" : (atom->kind == AtomKind::mod ? " % " : " / ");
    std::string text;
    for (const Index& operand : atom->operands) {
      const bool is_sum = operand.terms().size() + (operand.offset() != 0 ? 1 : 0) > 1;
      text += (text.empty() ? "" : sign) + (is_sum ? "(" + show(operand) + ")" : show(operand));
    }
    return atom->kind == AtomKind::product ? text : "(" + text + ")";
  }

  std::string show(const Address& address) {
    const std::string name = show(address.buffer);
    return address.offset_bytes == 0 ? name : name + " + " + show(address.offset_bytes);
  }

  std::string element(const Buffer& buffer, const Indices& indices) {
    const std::string name = show(buffer);
    return fmt::format("{}[{}]", name, list(indices));
  }

  std::string axes(const std::vector<Var>& vars) {
    std::string text;
    for (const Var& var : vars) {
      text += (text.empty() ? "" : ", ") + show(var);
      text += " < " + show(var.extent());
    }
    return text;
  }

  std::string binding(const Var& var, const Index& value) {
    const std::string name = show(var);
    return fmt::format("let {} = {}", name, show(value));
  }

  std::string declare(std::string_view role, const Buffer& buffer) {
    const std::string head = element(buffer, buffer.shape());
    const std::string text = fmt::format("{} {} {}", role, to_string(buffer.dtype()), head);
    const Layout& layout = buffer.layout();
    const bool plain =
        !layout.blocking && !layout.halo && layout.strides == Layout::dense(buffer.shape()).strides;
    return plain ? text : text + " " + show(layout);
  }

  void line(const std::string& text) { text_ += std::string(2 * depth_, ' ') + text + "\n"; }

  template <class Inside>
  void nested(const std::string& head, const Inside& inside) {
    line(head + ":");
    ++depth_;
    inside();
    --depth_;
  }

  void print(const Stmt& stmt) {
    std::visit([&](const auto& node) { print(node); }, stmt.node().value);
  }

  // A value that is used twice gets a line of its own, or the text could grow exponentially.
  void name_shared_values(const Exprs& values) {
    std::map<Expr, int> uses;
    for (const Expr& value : values) ++uses[value];
    for_each_node(values, [&](const Expr& x) {
      if (const auto* apply = x.as<Apply>())
        for (const Expr& argument : apply->arguments) ++uses[argument];
    });
    for_each_node(values, [&](const Expr& x) {
      if (uses[x] < 2 || (!x.as<Apply>() && !x.as<Reduced>())) return;
      const std::string name = fmt::format("t{}", shared_.size());
      line(fmt::format("{} = {}", name, show(x)));
      shared_.emplace(x, name);
    });
  }

  void print(const Store& store) {
    name_shared_values(values_of(store.writes));
    for (const Write& write : store.writes) {
      std::string text = element(write.buffer, write.indices);
      text += " = " + show(write.value);
      if (!as_boolean(write.condition)) text += " if " + show(write.condition);
      line(text);
    }
    shared_.clear();
  }

  void print(const Block& block) {
    for (const Stmt& step : block.steps) print(step);
  }

  void print(const For& loop) {
    constexpr std::array kinds{"for",   "parallel", "unrolled",      "vector",
                               "block", "thread",   "virtual_thread"};
    const std::string name = show(loop.var);
    nested(fmt::format("{} {} < {}", kinds.at(static_cast<size_t>(loop.kind)), name,
                       show(loop.extent)),
           [&] { print(loop.body); });
  }

  void print(const If& branch) {
    nested("if " + show(branch.condition), [&] { print(branch.then); });
    if (!branch.otherwise.is_empty()) nested("else", [&] { print(branch.otherwise); });
  }

  void print(const Let& let) {
    const std::string axis = axes({let.var});
    line(fmt::format("let {} at {}", axis, show(let.position)));
    print(let.body);
  }

  void print(const Allocate& allocate) {
    constexpr std::array kinds{"stack", "scratch", "shared", "inputs", "weights", "accumulators"};
    line(declare(kinds.at(static_cast<size_t>(allocate.storage)), allocate.buffer));
    print(allocate.body);
  }

  void print(const Prefetch& prefetch) {
    line("prefetch " + element(prefetch.buffer, {prefetch.position}));
  }
  void print(const TileProduct& product) {
    const std::string totals = element(product.totals, {0, 0}),
                      rows = element(product.rows.buffer, product.rows.indices);
    nested(fmt::format("{} = tile_product({}, {}) over {} < {}, and meanwhile", totals, rows,
                       element(product.columns.buffer, product.columns.indices), show(product.step),
                       show(product.step.extent())),
           [&] { print(product.meanwhile); });
  }
  void print(const Intrinsic& intrinsic) {
    std::vector<std::string> operands;
    for (const Load& place : intrinsic.places)
      operands.push_back(element(place.buffer, place.indices));
    for (const Expr& value : intrinsic.values) operands.push_back(show(value));
    line(fmt::format("{}({})", to_string(intrinsic.instruction), fmt::join(operands, ", ")));
  }

  void print(const Barrier& /*barrier*/) { line("barrier"); }

  void print(const host::Actions& actions) {
    for (const host::Action& action : actions)
      std::visit([&](const auto& node) { print(node); }, action.value);
  }

  void print(const host::Run& run) { line(show_step_(run.step)); }
  void print(const host::Check& check) {
    line("require " + show(requirements_[check.requirement].condition));
  }
  void print(const host::Deliver& output) {
    line(fmt::format("deliver output {} from {}", output.output, show(output.from)));
  }

  void print(const host::Assign& assign) {
    for (const auto& [var, value] : assign.values) line(binding(var, value));
  }

  void print(const host::Read& read) {
    const std::string name = show(read.var);
    line(fmt::format("let {} = {} at {}", name, to_string(read.dtype), show(read.from)));
  }

  void print(const host::Reserve& reserve) {
    line("reserve " + element(reserve.region, {reserve.bytes}));
  }

  void print(const host::Branch& branch) {
    nested("if " + show(branch.condition), [&] { print(branch.then); });
    nested("else", [&] { print(branch.otherwise); });
  }

  void print(const host::While& loop) {
    nested("while " + show(loop.condition), [&] { print(loop.body); });
  }

  bool anonymous_;
  std::string text_;
  size_t depth_ = 0;
  std::map<Var, std::string> var_names_;
  std::map<Buffer, std::string> buffer_names_;
  std::map<std::string, int> uses_;
  std::map<Expr, std::string> shared_;
  std::vector<Requirement> requirements_;
  std::function<std::string(int)> show_step_;
};

template <class T>
std::string printed(const T& thing, bool anonymous = false) {
  Printer printer(anonymous);
  printer.print(thing);
  return printer.take();
}

}  // namespace

std::string to_string(const Index& index) { return Printer().show(index); }
std::string to_string(const Shape& shape) { return "[" + Printer().list(shape) + "]"; }
std::string to_string(const Layout& layout) { return Printer().show(layout); }
std::string to_string(const Expr& x) { return Printer().show(x); }
std::string to_string(const Kernel& kernel) { return printed(kernel); }
std::string to_string(const Function& function) { return printed(function); }
std::string to_string(const Program& program) { return printed(program); }
std::string canonical_text(const Kernel& kernel) { return printed(kernel, true); }

std::string to_string(const HostProgram& host) {
  Printer printer;
  printer.print(host, [](int step) { return fmt::format("kernel {}", step); });
  return printer.take();
}

std::string to_string(Reducer reducer) {
  constexpr std::array names{"sum", "product", "min", "max", "first_max", "first_min"};
  return names.at(static_cast<size_t>(reducer));
}

}  // namespace burnish
