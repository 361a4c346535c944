"""The manual's examples, made small enough to run in a test."""

import re

import numpy as np
from builder import Model
from harness import ROOT

# What takes the same input as a network, and a fraction of its time.
SMALLER = {
    r"zoo:resnet18": "op:conv2d,size=224,in=3,out=8,kernel=3,stride=16",
    r"(time.budget[= ])\d+": r"\g<1>1",
    r"(trials[= ])\d+": r"\g<1>4",
}


def examples(page, language):
    """The blocks that are marked with that language, in order."""
    text = (ROOT / "docs" / page).read_text()
    for pattern, replacement in SMALLER.items():
        text = re.sub(pattern, replacement, text)
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)


def write_files():
    """Those that the examples take the reader to have."""
    m = Model()
    x = m.node("Conv", m.input(1, 3, 224, 224), m.uniform(8, 3, 3, 3), strides=[16, 16])
    m.case("Flatten", x)
    m.graph.input[0].name = m.graph.node[0].input[0] = "data"
    m.save("resnet50.onnx")
    np.savez("in.npz", data=m.feeds["x0"])
