#include "runtime/vta/rtl.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <random>

#include "runtime/vta/check.h"
#include "runtime/vta/pins.h"
#include "runtime/vta/verilate.h"

namespace burnish::vta {
namespace {

constexpr int beat_bytes = 1 << log_beat_bytes;

// Beyond all that a transfer can reach, and within the port's 48 bits.
constexpr uint64_t program_address = uint64_t{1} << 47;

class DramModel {
 public:
  // NOLINTNEXTLINE(bugprone-random-generator-seed): so that a run can be repeated.
  DramModel(Dram dram, std::span<const Word> program, int latency, DramTiming timing)
      : latency_(latency), timing_(timing) {
    regions_.push_back(Region::read_only(program_address, std::as_bytes(program)));
    regions_.insert(regions_.end(), dram.begin(), dram.end());
  }

  void drive(Pins& pins, int64_t now) {
    pins.dram_ready = !hesitates();
    pins.dram_answered = !answers_.empty() && answers_.front().due <= now && !hesitates();
    if (!pins.dram_answered) return;
    pins.dram_answer_tag = answers_.front().tag;
    pins.dram_answer = answers_.front().data;
    answers_.pop_front();
  }

  void sense(const Pins& pins, int64_t now) {
    if (!pins.dram_request || !pins.dram_ready) return;
    uint64_t data = 0;
    if (pins.dram_strobe != 0)
      write(pins.dram_address, pins.dram_data, pins.dram_strobe);
    else
      data = read(pins.dram_address);
    answers_.push_back({now + latency_, data, pins.dram_tag});
  }

 private:
  struct Answer {
    int64_t due;
    uint64_t data;
    uint8_t tag;
  };

  bool hesitates() { return timing_ == DramTiming::erratic && random_() % 3 == 0; }

  uint64_t read(uint64_t address) const {
    uint64_t data = 0;
    if (const Region* whole = find_region(regions_, address, beat_bytes)) {
      std::memcpy(&data, whole->at(address), beat_bytes);
      return data;
    }
    // A small entry's beat may reach beyond its region.
    for (int i = 0; i < beat_bytes; ++i)
      if (const Region* region = find_region(regions_, address + i, 1))
        data |= static_cast<uint64_t>(*region->at(address + i)) << 8 * i;
    return data;
  }

  void write(uint64_t address, uint64_t data, uint8_t strobe) const {
    for (int i = 0; i < beat_bytes; ++i) {
      if ((strobe >> i & 1) == 0) continue;
      const Region* region = find_region(regions_, address + i, 1);
      ensure(region && region->writable, "the RTL writes only where its program says");
      *region->at(address + i) = static_cast<std::byte>(data >> 8 * i);
    }
  }

  std::vector<Region> regions_;
  int latency_;
  DramTiming timing_;
  std::deque<Answer> answers_;
  std::minstd_rand random_;
};

// Makes a timeline of the `begins` and `ends` pins.
class Tracer {
 public:
  explicit Tracer(std::span<const Instruction> program) {
    for (const Instruction& instruction : program) {
      tracks_[static_cast<int>(instruction.module())].numbers.push_back(timeline_.size());
      timeline_.push_back({instruction.module()});
    }
  }

  void sense(const Pins& pins, int64_t now) {
    for (size_t m = 0; m < tracks_.size(); ++m) {
      Track& track = tracks_[m];
      if (pins.begins >> m & 1) timeline_[track.numbers.at(track.begun++)].begin = now;
      if (pins.ends >> m & 1) timeline_[track.numbers.at(track.ended++)].end = now + 1;
    }
  }

  std::vector<Interval> finish() && {
    for (const Track& track : tracks_)
      ensure(track.ended == track.numbers.size(), "the RTL is done only when all has ended");
    return std::move(timeline_);
  }

 private:
  struct Track {
    std::vector<uint32_t> numbers;
    size_t begun = 0;
    size_t ended = 0;
  };

  std::array<Track, all_modules.size()> tracks_;
  std::vector<Interval> timeline_;
};

const Harness& harness_of(const DynamicLibrary& library) {
  const void* harness = library.find("burnish_vta_harness");
  ensure(harness != nullptr, "the RTL's library has its harness");
  return *static_cast<const Harness*>(harness);
}

class Rtl final : public Driver {
 public:
  Rtl(const Config& config, DramTiming timing)
      : config_(config),
        timing_(timing),
        library_(verilated_library(config)),
        harness_(harness_of(library_)),
        chip_(harness_.create(), harness_.destroy) {
    Pins pins{.reset = true};
    harness_.cycle(chip_.get(), &pins);
  }

  Profile run(std::span<const Word> words, Dram dram) override {
    const std::vector<Instruction> program = decode(config_, words);
    // Hardware would hang, or go quietly wrong. The cycles serve only to stop a fault in the RTL.
    const int64_t patience = 10 * check(config_, program, dram).counters.cycles + 1000;

    DramModel memory(dram, words, config_.dram_latency, timing_);
    Tracer tracer(program);
    Pins pins{.start = true,
              .program_address = program_address,
              .program_length = static_cast<uint32_t>(words.size())};
    harness_.cycle(chip_.get(), &pins);
    pins.start = pins.done = false;
    for (int64_t now = 0; !pins.done; ++now) {
      ensure(now < patience, "the RTL comes to its end");
      memory.drive(pins, now);
      harness_.cycle(chip_.get(), &pins);
      memory.sense(pins, now);
      tracer.sense(pins, now);
    }
    return make_profile(config_, program, std::move(tracer).finish());
  }

 private:
  Config config_;
  DramTiming timing_;
  DynamicLibrary library_;
  const Harness& harness_;
  std::unique_ptr<void, void (*)(void*)> chip_;
};

}  // namespace

std::unique_ptr<Driver> open_rtl(const Config& config, DramTiming timing) {
  return std::make_unique<Rtl>(config, timing);
}

}  // namespace burnish::vta
