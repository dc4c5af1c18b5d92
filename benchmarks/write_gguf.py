"""Writes a SmolLM2 or SmolLM3 folder as a quantised GGUF file, without the PyTorch that llama.cpp's converter needs.

It runs outside Ringtrace's environment, with `gguf`, `safetensors` and `ml_dtypes`. See docs/drafting.md.
"""

import argparse
import json
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

gguf, safetensors = import_module("gguf"), import_module("safetensors")
import_module("ml_dtypes")  # teaches NumPy the weights' bfloat16

# By the model's type: llama.cpp's names for its architecture and for its way of splitting text.
KINDS = {"llama": ("LLAMA", "smollm"), "smollm3": ("SMOLLM3", "llama-bpe")}


def add_tokenizer(writer: Any, folder: Path, splitter: str) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    settings = json.loads((folder / "tokenizer_config.json").read_text())
    added = {each["content"]: each for each in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | {text: each["id"] for text, each in added.items()}
    tokens, kind = sorted(ids, key=ids.__getitem__), gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitter)
    writer.add_token_list(tokens)
    writer.add_token_types(
        [kind.NORMAL if t not in added else kind.CONTROL if added[t]["special"] else kind.USER_DEFINED for t in tokens]
    )
    writer.add_token_merges(
        [each if isinstance(each, str) else " ".join(each) for each in tokenizer["model"]["merges"]]
    )
    writer.add_eos_token_id(ids[settings["eos_token"]])
    writer.add_add_bos_token(False)
    writer.add_chat_template(settings.get("chat_template") or (folder / "chat_template.jinja").read_text())


def write(folder: Path, target: Path, bits: int) -> None:
    config = json.loads((folder / "config.json").read_text())
    name, splitter = KINDS[config["model_type"]]
    architecture, layers = gguf.MODEL_ARCH[name], config["num_hidden_layers"]
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])
    writer.add_block_count(layers)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    add_tokenizer(writer, folder, splitter)
    names = gguf.get_tensor_name_map(architecture, layers)
    for path in sorted(folder.glob("model*.safetensors")):
        with safetensors.safe_open(path, "numpy") as tensors:
            for key in list(tensors.keys()):
                weights = tensors.get_tensor(key)
                if count := heads.get(key.split(".")[-2]):
                    # llama.cpp rotates neighbouring pairs, where Transformers rotates halves.
                    weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
                if weights.ndim == 1:
                    stored, kind = weights.astype(np.float32), None
                else:
                    kind = gguf.GGMLQuantizationType["Q8_0" if "embed" in key else f"Q{bits}_0"]
                    stored = gguf.quants.quantize(weights.astype(np.float32), kind)
                writer.add_tensor(names.get_name(key, try_suffixes=[".weight"]), stored, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("target", type=Path)
    parser.add_argument("--bits", type=int, choices=(4, 8), default=4, help="for each weight")
    write(**vars(parser.parse_args()))
