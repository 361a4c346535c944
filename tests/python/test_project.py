"""What a developer asks of a build: its dumps, its names, its installation."""

import ctypes
import re
import subprocess
from pathlib import Path

import pytest
from builder import Model
from harness import BURNISH, burnish, compiled, dumped

MATMUL = "op:matmul,m=8,n=64,k=64"


def test_each_stage_is_dumped_in_order():
    compiled(MATMUL, "--dump-code", "graph,loops,ll,asm")
    names = sorted(file.name for file in Path("model.so.dump").iterdir())
    assert names[0] == "00-import.graph"
    assert [Path(name).suffix for name in names[-4:]] == [".graph", ".loops", ".ll", ".s"]
    assert "matmul" in dumped("import.graph")
    assert "parallel" in dumped(".loops")
    assert re.search(r"<\d+ x float>", dumped(".ll"))


@pytest.mark.parametrize(
    ("target", "multiply_add"),
    [
        ("-mtriple=x86_64-linux-gnu -mcpu=skylake-avx512", r"vfmadd\w+ps.*%zmm"),
        ("-mtriple=x86_64-linux-gnu -mcpu=core-avx2", r"vfmadd\w+ps.*%ymm"),
        ("-mtriple=aarch64-linux-gnu", r"fmla\s+v\d+\.4s"),
    ],
)
def test_every_target_gets_its_widest_vectors(target, multiply_add):
    m = Model()
    x = m.node("Sigmoid", m.node("Conv", m.input(1, 3, 9, 9), m.uniform(40, 3, 3, 3)))
    m.case("Softmax", m.node("Reshape", x, [8, -1]))
    compiled(m.save(), "--target", f"llvm {target}", "--dump-code", "asm")
    assert re.search(multiply_add, dumped(".s"))


def test_a_module_is_exported_under_its_name():
    library = ctypes.CDLL(str(Path(compiled(MATMUL, "--module-name", "face_2")).resolve()))
    assert ctypes.c_int64.in_dll(library, "face_2_module").value == 1
    assert not hasattr(library, "model_module")


def test_an_installed_command_tunes(tmp_path):
    subprocess.run(["cmake", "--install", BURNISH.parents[1], "--prefix", tmp_path], check=True)
    command = [tmp_path / "bin/burnish", "tune", MATMUL, "--trials", "2", "-o", "records.json"]
    subprocess.run(command, check=True)
    assert "1 task" in burnish("inspect", "records.json").stdout
