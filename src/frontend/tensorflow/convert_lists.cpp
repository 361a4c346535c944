// A TensorFlow 1 array is a handle, and a "flow" that orders the nodes which use it. Here the flow,
// which is a node's last input, is the list itself.
#include <algorithm>

#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/tensorflow/call.h"
#include "frontend/tensorflow/convert.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/reshape.h"
#include "ops/sizes.h"

namespace burnish::tensorflow::convert {
namespace {

constexpr Interval any_length{0, Graph::largest_dimension};

// `element` is the shape of an element, in which -1 is a size that is not known. A scalar -1 says
// that not even their number is.
List new_list(Call& call, const Index& length, Value element) {
  const DType dtype = call.dtype("element_dtype");
  const std::optional<Indices> sizes = call.indices_if_known(element);
  const auto is_known = [](const Index& size) { return always_at_most(0, size); };
  if (sizes && std::ranges::all_of(*sizes, is_known))
    return list_of_zeros(call.graph(), dtype, length, *sizes);
  return blank_list(call.graph(), dtype, length);
}

List flow_of(Call& call) {
  return as_list(call.item(std::max<size_t>(call.items().size(), 2) - 1));
}

List write_one(Call& call, const List& list) {
  return written(list, ops::reshape(call.input(1), {1}), spell::unsqueeze(call.input(2), {0}),
                 call.known());
}

Value length_of(const List& list) {
  return ops::cast(ops::reshape(ops::sizes(*list.elements.graph, {list.length()}), {}), DType::i32);
}

}  // namespace

Items array(Call& call) {
  call.ignore({"clear_after_read", "identical_element_shapes", "tensor_array_name"});
  const Index length = call.index(0, "its size", any_length);
  const auto* declared = call.attribute<DeclaredShape>("element_shape");
  List list = blank_list(call.graph(), call.dtype("dtype"), length);
  if (declared && *declared && std::ranges::all_of(**declared, [](const DeclaredDim& dim) {
        return dim.size.has_value();
      })) {
    Shape element;
    for (const DeclaredDim& dim : **declared)
      element.emplace_back(std::min(*dim.size, spell::any_integer.high));
    list = list_of_zeros(call.graph(), call.dtype("dtype"), length, element);
  }
  list.grows = call.flag("dynamic_size");
  return {list, list};
}

Items array_concat(Call& call) { return {concatenated(flow_of(call), call.known())}; }
Items array_gather(Call& call) { return {ops::gather(stacked(flow_of(call)), call.input(1), 0)}; }
Items array_read(Call& call) { return {element_of(flow_of(call), call.input(1), call.known())}; }

Items array_scatter(Call& call) {
  return {written(flow_of(call), call.input(1), call.input(2), call.known())};
}

Items array_size(Call& call) { return {length_of(flow_of(call))}; }
Items array_write(Call& call) { return {write_one(call, flow_of(call))}; }

Items empty_list(Call& call) { return {new_list(call, 0, call.input(0))}; }
Items list_concat(Call& call) { return {concatenated(as_list(call.item(0)), call.known())}; }

Items list_from_tensor(Call& call) {
  const Value x = call.input(0);
  spell::need_rank(x, 1, x.rank(), "a tensor with an axis");
  return {List{x}};
}

Items list_gather(Call& call) {
  return {ops::gather(stacked(as_list(call.item(0))), call.input(1), 0)};
}
Items list_get(Call& call) {
  return {element_of(as_list(call.item(0)), call.input(1), call.known())};
}
Items list_length(Call& call) { return {length_of(as_list(call.item(0)))}; }

Items list_pop(Call& call) {
  const List list = as_list(call.item(0));
  const Value last = element_of(list, length_of(list) - 1, call.known());
  return {resized(list, max(list.length() - 1, 0)), last};
}

Items list_push(Call& call) {
  const List list = as_list(call.item(0));
  return {written(resized(list, list.length() + 1), ops::sizes(call.graph(), {list.length()}),
                  spell::unsqueeze(call.input(1), {0}), call.known())};
}

Items list_reserve(Call& call) {
  return {new_list(call, call.index(1, "its length", any_length), call.input(0))};
}

Items list_resize(Call& call) {
  return {resized(as_list(call.item(0)), call.index(1, "its length", any_length))};
}

Items list_scatter(Call& call) {
  List list = as_list(call.item(0));
  list.grows = true;
  return {written(list, call.input(2), call.input(1), call.known())};
}

Items list_set(Call& call) {
  List list = as_list(call.item(0));
  list.grows = call.flag("resize_if_index_out_of_bounds");
  return {write_one(call, list)};
}

Items list_stack(Call& call) {
  const List list = as_list(call.item(0));
  const int64_t length = call.integer("num_elements", -1);
  if (length < 0) return {stacked(list)};
  call.graph().require(is_equal(list.length(), length),
                       "its list has another length than it states");
  return {stacked(resized(list, length))};
}

}  // namespace burnish::tensorflow::convert
