// Makes Verilator's model of vta.sv a shared library, with the functions that pins.h describes.
#include "Vvta.h"
#include "pins.h"
#include "verilated.h"

namespace {

using burnish::vta::Pins;

struct Chip {
  Chip() : top(prepared(context)) {}

  // Registers start with noise, as they do in silicon, and the same noise every time.
  static VerilatedContext* prepared(VerilatedContext& context) {
    context.threads(1);
    context.randReset(2);
    context.randSeed(1);
    return &context;
  }

  VerilatedContext context;
  Vvta top;
};

void* create() { return new Chip; }

void destroy(void* chip) { delete static_cast<Chip*>(chip); }

void cycle(void* chip, Pins* pins) {
  Vvta& top = static_cast<Chip*>(chip)->top;
  top.reset = pins->reset;
  top.start = pins->start;
  top.program_address = pins->program_address;
  top.program_length = pins->program_length;
  top.dram_ready = pins->dram_ready;
  top.dram_answered = pins->dram_answered;
  top.dram_answer_tag = pins->dram_answer_tag;
  top.dram_answer = pins->dram_answer;
  top.clock = 0;
  top.eval();

  pins->done = top.done;
  pins->dram_request = top.dram_request;
  pins->dram_tag = top.dram_tag;
  pins->dram_address = top.dram_address;
  pins->dram_strobe = top.dram_strobe;
  pins->dram_data = top.dram_data;
  pins->begins = top.begins;
  pins->ends = top.ends;
  top.clock = 1;
  top.eval();
}

}  // namespace

extern "C" __attribute__((visibility("default")))
const burnish::vta::Harness burnish_vta_harness{create, destroy, cycle};
