// Both ends of a cluster whose messages Python carries: burnish/_ray.py is the middle.
//
// The tuner's end is a source of devices, as a tracker is, so it loses and replaces them in the
// same way. A node's end has a worker, and times it as a server does.
#include "device/link.h"
#include "driver/tune.h"
#include "errand.h"
#include "pool/client/source.h"
#include "support/console.h"
#include "support/process.h"
#include "tune/emitter.h"

namespace burnish::python {
namespace {

using protocol::Machine;

// One message of the protocol, on its way in or out.
struct Parcel : Channel {
  explicit Parcel(std::string contents = "") : bytes(std::move(contents)) {}

  Result write(std::span<const std::byte> more, Deadline /*deadline*/) override {
    bytes.append(reinterpret_cast<const char*>(more.data()), more.size());
    return Result::done;
  }

  Result read(std::span<std::byte> wanted, Deadline /*deadline*/) override {
    if (wanted.size() > bytes.size() - taken) return Result::closed;
    taken += bytes.copy(reinterpret_cast<char*>(wanted.data()), wanted.size(), taken);
    return Result::done;
  }

  std::string bytes;
  size_t taken = 0;
};

nb::bytes to_bytes(std::string_view text) { return nb::bytes(text.data(), text.size()); }

std::string from_bytes(nb::handle object) {
  const auto bytes = nb::cast<nb::bytes>(object);
  return {bytes.c_str(), bytes.size()};
}

// The node's end. It is for one thread at a time.
class Worker {
 public:
  Worker()
      : link_(on_errand(nb::none(), [] { return link_to_worker({}, {}, /*lists_gpus=*/true); })) {}

  // Its machine, of which it has no more than these cores.
  nb::bytes hello(int most_cores) const {
    Machine machine = link_->machine();
    machine.cores = std::min(machine.cores, most_cores);
    Parcel parcel;
    protocol::send(parcel, protocol::Reply{.machine = machine}, {});
    return to_bytes(parcel.bytes);
  }

  nb::bytes ask(const nb::bytes& message) {
    Parcel asked(from_bytes(message)), answered;
    without_gil([&] {
      protocol::Payload payload, received;
      const protocol::Question question = protocol::receive_question(asked, payload, no_deadline);
      protocol::Reply reply;
      try {
        reply = link_->ask(question, payload, received, no_deadline);
      } catch (const UserError& error) {
        reply.trouble = error.what();
      }
      protocol::send(answered, reply, received);
    });
    return to_bytes(answered.bytes);
  }

 private:
  std::unique_ptr<Link> link_;
};

// The object file, or why there is none.
nb::object emit_here(const std::string& target, const nb::bytes& bitcode, double timeout_seconds) {
  try {
    return to_bytes(on_errand(nb::none(), [&] {
      return emit_apart({to_text(own_executable()), "emitter"}, Target::parse(target),
                        {bitcode.c_str(), bitcode.size()}, timeout_seconds);
    }));
  } catch (const Failure& failure) {
    return to_str(failure.what());
  }
}

class ClusterLink : public Link {
 public:
  ClusterLink(nb::handle line, std::string name, Machine machine)
      : line_(line), name_(std::move(name)), machine_(std::move(machine)) {}

  const std::string& name() const override { return name_; }
  const Machine& machine() const override { return machine_; }

  protocol::Reply ask(const protocol::Question& question, std::span<const std::byte> payload,
                      protocol::Payload& received, Deadline deadline) override {
    Parcel asked;
    protocol::send(asked, question, payload, deadline);
    const std::chrono::duration<double> left = deadline - Deadline::clock::now();
    Parcel answered(Errand::current()->in_python([&] {
      const nb::object answer = line_.attr("ask")(to_bytes(asked.bytes), left.count());
      if (answer.is_none()) throw OutOfTime();
      if (nb::isinstance<nb::str>(answer))
        throw Lost({.where = name_, .cause = nb::cast<std::string>(answer)});
      return from_bytes(answer);
    }));
    return protocol::receive_reply(answered, received, no_deadline);
  }

 private:
  nb::handle line_;  // The cluster keeps it.
  std::string name_;
  Machine machine_;
};

class ClusterSource : public Source {
 public:
  ClusterSource(nb::handle cluster, const Needs& needs) : cluster_(cluster) {
    Errand::current()->in_python([&] {
      name_ = nb::cast<std::string>(cluster.attr("name"));
      machine_ = choose_kind(nb::cast<std::vector<Machine>>(cluster.attr("survey")()), needs);
      cluster.attr("settle_on")(nb::cast(machine_, nb::rv_policy::copy));
    });
  }

  std::string name() const override { return name_; }
  const Machine& machine() const override { return machine_; }

  Prospects look(int /*held*/, int /*wanted*/, const std::set<std::string>& shunned) override {
    try {
      return Errand::current()->in_python([&] {
        Prospects prospects;
        for (const nb::handle line : cluster_.attr("look")())
          prospects.offers.push_back(offer(line));
        prospects.usable = nb::cast<int64_t>(cluster_.attr("size")) - std::ssize(shunned);
        prospects.state = nb::cast<std::string>(cluster_.attr("state"));
        return prospects;
      });
    } catch (const Interrupted&) {
      return {};  // Those who wait for a device learn of it by themselves.
    }
  }

 private:
  Offer offer(nb::handle line) const {
    return [this, line, name = nb::cast<std::string>(line.attr("name"))] {
      return std::make_unique<ClusterLink>(line, name, machine_);
    };
  }

  nb::handle cluster_;
  std::string name_;
  Machine machine_;
};

}  // namespace

Cluster to_cluster(nb::handle cluster, double wait_seconds) {
  const auto find_devices = [=](const Needs& needs) {
    return devices_from(std::make_unique<ClusterSource>(cluster, needs), wait_seconds, needs);
  };
  const auto emit = [=](const Target& target, std::string_view bitcode, double timeout_seconds) {
    return Errand::current()->in_python([&] {
      const nb::object made =
          cluster.attr("emit")(to_string(target), to_bytes(bitcode), timeout_seconds);
      if (nb::isinstance<nb::str>(made)) throw Failure(Cause::build, nb::cast<std::string>(made));
      return from_bytes(made);
    });
  };
  return {find_devices, emit};
}

void bind_cluster(nb::module_& core) {
  nb::class_<Machine>(core, "Machine")
      .def("__init__",
           [](Machine* self, const nb::bytes& hello) {
             Parcel parcel(from_bytes(hello));
             protocol::Payload none;
             new (self) Machine(protocol::receive_reply(parcel, none, no_deadline).machine.value());
           })
      .def("difference", [](const Machine& machine, const Machine& usual) {
        return machine == usual ? "" : protocol::describe_difference(machine, usual);
      });
  nb::class_<Worker>(core, "Worker")
      .def(nb::init<>())
      .def("hello", &Worker::hello)
      .def("ask", &Worker::ask);
  core.def("emit", emit_here);
  core.def("notice", [](const std::string& text) { notice(text); });
}

}  // namespace burnish::python
