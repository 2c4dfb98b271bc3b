"""Matrices of moderate random weights in any named format."""

from typing import Any

import gguf
import matfuse
import numpy as np
from numpy.typing import NDArray

TRANSPOSED = ("gptq", "awq")  # Their arrays have inputs by outputs.


def sample(name: str, rows: int, columns: int) -> matfuse.View:
    """Quantized normal weights where matfuse can make them, and otherwise random codes and scales."""
    rng = np.random.default_rng(0)
    normal = rng.normal(0, 0.02, (rows, columns)).astype(np.float32)

    def codes(count: int, length: int, low: int = 0, high: int = 256) -> NDArray[np.uint8]:
        return rng.integers(low, high, (count, length), np.uint8)

    arrays: list[Any]
    if name in TRANSPOSED:
        words = codes(columns // 8, rows * 4) if name == "gptq" else codes(columns, rows // 2)
        zeros = codes(columns // 128, rows // 2)
        arrays = [words.view(np.int32), normal[:, ::128].T.astype(np.float16, order="C"), zeros.view(np.int32)]
    elif name == "nvfp4":
        arrays = [codes(rows, columns // 2), codes(rows, columns // 16, 40, 64), np.float32(0.01)]
    elif name == "nf4":
        arrays = [codes(rows, columns // 2), np.abs(normal[:, ::64]).copy()]
    elif name == "ocp_mxfp4":
        arrays = [codes(rows, columns // 2), codes(rows, columns // 32, 120, 124)]
    elif name.startswith("mxfp8"):
        arrays = [codes(rows, columns, 0, 120), codes(rows, columns // 32, 110, 114)]
    elif name in ("half", "bfloat16"):
        arrays = [normal.astype(np.float16) if name == "half" else (normal.view(np.uint32) >> 16).astype(np.uint16)]
    elif name.endswith(("_k", "_xs")):
        count, size = gguf.GGML_QUANT_SIZES[gguf.GGMLQuantizationType[name.upper()]]
        arrays = [codes(rows, columns // count * size, 8, 24)]
    else:
        return matfuse.quantize(normal, name)
    view = matfuse.View(f"{name}(:,:)", *arrays)
    return view.T if name in TRANSPOSED else view
