"""The manual's examples run as they are written, in order, among the files and variables that they mention."""

import doctest
import os
import re
import shutil
from pathlib import Path

import matfuse
import numpy as np
import pytest
from blocks import random_blocks
from test_weights import write_gguf

ROOT = Path(__file__).parent.parent
PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if "```" in page.read_text()]
# These build or test the project, or start the reader's own program.
NOT_RUN = re.compile(r"make |python tools/|\S+ pytest |\S+ \./app ")
SOURCES = {
    "f": "function y = f(x, a, b)\ny = sum(x(:)) + sum(a(:));\nend",
    "g": "function y = g(x)\narguments\nx (:, 1) double\nend\ny = 2 * x;\nend",
    "add": "function x = add(x, k)\nx = x + k;\nend",
    "layer": "function y = layer(W, x)\ny = W * x;\nend",
    "advance": "function x = advance(x, rate)\nx = x + rate / 8;\nend",
    "force": "function a = force(x, v)\na = -x - v;\nend",
    "confine": "function x = confine(x)\nx = min(x, 1);\nend",
    "step": "x = x + v * dt;",
    "physics/kick": "function v = kick(v, x, dt)\nv = v - x * dt;\nend",
    "physics/drift": "function x = drift(x, v, dt)\nx = x + v * dt;\nend",
}
SCORES = "float scores[6] = {0}; const int64_t rows = 2, columns = 3;"
# For a page's fragments: the compiler, the headers, and the variables that they take for granted.
FRAGMENTS = {
    "c": (
        "cc -std=c99",
        ["<matfuse/matfuse.h>", '"model.h"'],
        f"{SCORES} mf_runtime runtime; mf_module module; mf_kernel softmax; mf_runtime_create(MF_CPU, &runtime);",
    ),
    "cpp": (
        "c++ -std=c++20",
        ["<matfuse/compiler.hpp>", "<matfuse/matfuse.hpp>"],
        "using matfuse::Node, matfuse::PrimitiveOp; const int64_t rows = 2, columns = 3;"
        "std::vector<float> scores(6); std::vector<double> x(4), v(4);",
    ),
}
# What a page expects to have been built before.
BUILT = {
    "python": "softmax.m --args 'double(:,:)' -o model.mfm",
    "c": "softmax.m --args 'single(:,:)' --header model.h",
    "cpp": "softmax.m --args 'single(:,:)' step.m --args 'x=double(:,1), v=double(:,1), dt=double' -o model.mfm",
}


def furnish(shell, page):
    for folder in ["physics", "assets"]:
        (shell.folder / folder).mkdir()
    shell.write(**SOURCES)
    shutil.copy(ROOT / "examples/softmax.m", shell.folder)
    shutil.copy(ROOT / "bench/programs/heat.m", shell.folder)
    for folder in [ROOT / "examples", ROOT / "bench", ROOT / "include"]:
        (shell.folder / folder.name).symlink_to(folder)
    (shell.folder / "build").symlink_to(shell.command.parent.parent)
    write_gguf(shell.folder / "model.gguf", {"blk.0.ffn_up.weight": (random_blocks("Q4_K", 4, 256), "Q4_K")})
    for name in "xv":
        np.save(shell.folder / f"{name}.npy", np.ones(256, np.float32))
    shell.environment["PATH"] = f"{shell.command.parent}:{os.environ['PATH']}"
    if page.stem in BUILT:
        run_commands(shell, f"matfuse build {BUILT[page.stem]}")


def run_commands(shell, text):
    for line in text.splitlines():
        needed = re.findall(r"--device (cuda|vulkan)", line.partition("#")[0])
        if not NOT_RUN.match(line) and set(needed) <= set(matfuse.devices()):
            shell.execute("sh", "-c", re.sub(r"\[(--\w+)\]", r"\1", line))


def run_fragment(shell, language, text):
    compiler, headers, variables = FRAGMENTS[language]
    includes = "".join(f"#include {header}\n" for header in headers)
    body = re.sub(r"#include.*", "", text)
    check = "return *mf_last_error();" if language == "c" else ""
    (shell.folder / f"fragment.{language}").write_text(
        f"{includes}int main(void) {{\n{variables}\n{{{body}}}{check}}}\n"
    )
    libraries = "-Lbuild/lib -Wl,-rpath,build/lib -lmatfuse_compiler -lmatfuse_runtime"
    run_commands(shell, f"{compiler} fragment.{language} -Iinclude {libraries} -o fragment && ./fragment")


def run_cmake(shell, text):
    (shell.folder / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.20)\nproject(app C)\nadd_executable(app app.c)\n{text}"
    )
    (shell.folder / "app.c").write_text('#include "model.h"\nint main(void) { return 0; }\n')
    run_commands(shell, "cmake --install build --prefix prefix\ncmake -B app -DCMAKE_PREFIX_PATH=prefix -G Ninja")
    run_commands(shell, "cmake --build app && rm -r prefix")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_examples_run(page, shell, monkeypatch, sanitizer):
    if sanitizer and page.stem == "octave":
        pytest.skip("Octave has no sanitizer's library loaded")
    furnish(shell, page)
    monkeypatch.chdir(shell.folder)
    variables = {"matfuse": matfuse, "np": np, "x": np.ones(256, np.float32), "v": np.ones(256, np.float32)}
    variables |= {"step": matfuse.function("advance.m"), "neighbours": 1.0}
    for language, text in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL):
        if language == "sh":
            run_commands(shell, text)
        elif language == "python":
            exec(doctest.script_from_examples(text) if text.startswith(">>>") else text, variables)
        elif language == "matlab":
            shell.write(**{re.search(r"(\w+)(\(|\.m)", text)[1]: text})
        elif language == "cmake":
            run_cmake(shell, text)
        elif language:
            run_fragment(shell, language, text)
