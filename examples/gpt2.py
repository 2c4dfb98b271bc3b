"""Continues a text with GPT-2, which gpt2.m runs on weights that are quantized here.

It needs the packages huggingface_hub and tokenizers, and downloads 550 MB. --check also needs torch and transformers.
"""

import argparse
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import matfuse
import numpy as np
from numpy.typing import NDArray

MODEL = "openai-community/gpt2"
LINEAR = {"attend": "attn.c_attn", "project": "attn.c_proj", "up": "mlp.c_fc", "down": "mlp.c_proj"}


def model_of(weights: Mapping[str, Any], format: str) -> dict[str, Any]:
    """The struct that gpt2.m takes. The checkpoint has inputs by outputs, and blocks should run along the inputs."""
    layers = range(sum(name.endswith("ln_1.weight") for name in weights))

    def stored(matrix: NDArray[Any]) -> object:
        return np.ascontiguousarray(matrix) if format == "single" else matfuse.quantize(matrix, format)

    def columns(name: str) -> NDArray[Any]:
        return np.stack([weights[f"h.{layer}.{name}"] for layer in layers]).T

    model = {"words": stored(weights["wte.weight"]), "places": weights["wpe.weight"]}
    model["norm"] = {"gain": weights["ln_f.weight"], "bias": weights["ln_f.bias"]}
    for k in (1, 2):
        model[f"norm{k}"] = {"gain": columns(f"ln_{k}.weight"), "bias": columns(f"ln_{k}.bias")}
    for field, name in LINEAR.items():
        matrix = np.concatenate([weights[f"h.{layer}.{name}.weight"].T for layer in layers])
        model[field] = {"weight": stored(matrix), "bias": columns(f"{name}.bias")}
    return model


def on_gpu(part: Any) -> Any:
    """Otherwise each call would upload the weights again."""
    if isinstance(part, dict):
        return {name: on_gpu(field) for name, field in part.items()}
    return part.to_gpu() if isinstance(part, matfuse.View) else part


def reference_logits(tokens: list[int]) -> NDArray[Any]:
    import torch
    import transformers

    with torch.no_grad():
        return np.asarray(transformers.GPT2LMHeadModel.from_pretrained(MODEL)(torch.tensor([tokens])).logits[0, -1])


def main() -> None:
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", default="The most important thing about a compiler is")
    parser.add_argument("--format", default="q8_0", help="single, or one of matfuse.quantize's; default: q8_0")
    parser.add_argument("--tokens", type=int, default=64, help="how many to add; default: 64")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--check", action="store_true", help="compare the last logits with those of transformers")
    options = parser.parse_args()

    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    model = model_of(matfuse.open_weights(hf_hub_download(MODEL, "model.safetensors")), options.format)
    prompt = np.array(tokenizer.encode(options.prompt).ids)
    if len(prompt) < 1 or options.tokens < 1 or len(prompt) + options.tokens > len(model["places"]):
        parser.error(f"give a prompt and at least one token to add, {len(model['places'])} tokens at most in all")
    if options.device == "cuda":
        model = on_gpu(model)
    gpt2 = matfuse.function(Path(__file__).with_suffix(".m"), device=options.device)
    gpt2(model, prompt, options.tokens)  # Compiles, and on a GPU for each length.
    start = time.perf_counter()
    tokens, logits = (np.asarray(result).ravel() for result in gpt2(model, prompt, options.tokens))
    seconds = time.perf_counter() - start
    print(tokenizer.decode(tokens.astype(int).tolist()))
    print(f"{(len(tokens) - 1) / seconds:.0f} tokens per second, with weights in {options.format}")
    if options.check:
        expected = reference_logits(tokens[:-1].astype(int).tolist())
        print(f"Logits differ by at most {np.abs(logits - expected).max():.2g} of {np.abs(expected).max():.0f}")


if __name__ == "__main__":
    main()
