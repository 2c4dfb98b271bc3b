"""Times quantized weights, larger than the cache, times a vector, beside the rate of reading memory.

With --cuda it times them on the GPU, beside PyTorch.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import gguf
import matfuse
import numpy as np
from numpy.typing import NDArray
from weights import sample

PROBES = Path(__file__).parent / "probes"
COLUMNS = 4096
BYTES = 512 << 20


def seconds_of(call: Callable[[], object]) -> list[float]:
    return timeit.repeat(call, number=1, repeat=31)[1:]


def llama_rate(program: Path, name: str, rows: NDArray[np.uint8]) -> float:
    """In bytes a second, while llama.cpp makes tokens with a model that is almost all square matrices of these rows."""
    matrix = np.tile(rows, (COLUMNS // len(rows), 1))
    parts = ["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"]
    layers = BYTES // (len(parts) * matrix.nbytes)
    with tempfile.TemporaryDirectory() as folder:
        writer = gguf.GGUFWriter(f"{folder}/model.gguf", "llama")
        sizes = {"block_count": layers, "context_length": 64, "vocab_size": len(rows), "attention.head_count": 32}
        for key, size in (sizes | {"embedding_length": COLUMNS, "feed_forward_length": COLUMNS}).items():
            writer.add_uint32(f"llama.{key}", size)
        writer.add_layer_norm_rms_eps(1e-5)
        writer.add_tokenizer_model("none")
        kind = gguf.GGMLQuantizationType[name.upper()]
        writer.add_tensor("token_embd.weight", rows, raw_dtype=kind)
        for norm in ["output", *(f"blk.{layer}.{part}" for layer in range(layers) for part in ("attn", "ffn"))]:
            writer.add_tensor(f"{norm}_norm.weight", np.ones(COLUMNS, np.float32))
        for tensor in (f"blk.{layer}.{part}.weight" for layer in range(layers) for part in parts):
            writer.add_tensor(tensor, matrix, raw_dtype=kind)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        options = f"-p 0 -n 16 -r 3 -t {len(os.sched_getaffinity(0))} -o json".split()
        report = subprocess.run([program, "-m", f"{folder}/model.gguf", *options], capture_output=True, check=True)
    return float(json.loads(report.stdout)[0]["avg_ts"]) * layers * len(parts) * matrix.nbytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*")
    parser.add_argument("--cuda", action="store_true", help="also takes gptq, awq, nvfp4, nf4, half and the like")
    parser.add_argument("--llama", type=Path, metavar="PROGRAM", help="llama.cpp's llama-bench, to time beside it")
    options = parser.parse_args()
    total, product = (matfuse.function(PROBES / name) for name in ("total.m", "product.m"))
    if options.cuda:
        from quantized_gpu import report

        report(product, options.formats or ["q4_0"])
        return
    x = np.linspace(-1, 1, COLUMNS, dtype=np.float32)
    print("| Format | GB/s | Reading the same bytes, GB/s | Share | llama.cpp, GB/s |\n| --- | --: | --: | --: | --: |")
    for name in options.formats or ["q8_0", "q4_0", "q4_k", "q5_0", "q6_k", "iq4_nl", "mxfp4"]:
        rows = np.asarray(sample(name, 256, COLUMNS).arrays[0])
        weights = matfuse.View(f"{name}(:,:)", np.tile(rows, (BYTES // rows.nbytes, 1)))
        expected = gguf.quants.dequantize(rows, gguf.GGMLQuantizationType[name.upper()]).astype(float) @ x
        np.testing.assert_allclose(product(weights, x)[-len(rows) :], expected, atol=1e-4 * np.abs(expected).max())
        seconds = statistics.median(seconds_of(partial(product, weights, x)))
        rate = weights.arrays[0].nbytes / seconds
        words = weights.arrays[0].ravel().view(np.float32)
        read_rate = words.nbytes / statistics.median(seconds_of(partial(total, words)))
        theirs = f"{llama_rate(options.llama, name, rows) / 1e9:.1f}" if options.llama else "-"
        print(f"| {name} | {rate / 1e9:.1f} | {read_rate / 1e9:.1f} | {rate / read_rate:.0%} | {theirs} |")


if __name__ == "__main__":
    main()
