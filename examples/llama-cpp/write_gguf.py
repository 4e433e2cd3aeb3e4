"""Downloads SmolLM2-135M-Instruct and writes it as a GGUF file with 8-bit weights."""

import argparse
import json
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf.utility import LocalTensor, SafetensorsLocal
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def download(name: str) -> Path:
    return Path(hf_hub_download(MODEL, name))


def download_json(name: str) -> Any:
    return json.loads(download(name).read_bytes())


def add_architecture(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_name(MODEL)
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_tokenizer(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    tokenizer = download_json("tokenizer.json")
    ids: dict[str, int] = tokenizer["model"]["vocab"]
    special = {token["id"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(ids, key=ids.__getitem__))
    writer.add_token_types(
        [gguf.TokenType.CONTROL if i in special else gguf.TokenType.NORMAL for i in range(len(ids))]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(download_json("tokenizer_config.json")["chat_template"])


def add_weights(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, tensor in SafetensorsLocal(download("model.safetensors")).tensors.items():
        weights = read(tensor)
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            weights = interleave_halves(weights, head_size)
        kind = gguf.GGMLQuantizationType["Q8_0" if weights.ndim == 2 else "F32"]
        new_name = f"{names[name.removesuffix('.weight')]}.weight"
        writer.add_tensor(new_name, gguf.quantize(weights, kind), raw_dtype=kind)


def read(tensor: LocalTensor) -> NDArray[np.float32]:
    kind = gguf.GGMLQuantizationType[tensor.dtype]
    return gguf.dequantize(tensor.mmap_bytes(), kind).reshape(tensor.shape)


def interleave_halves(weights: NDArray[np.float32], head_size: int) -> NDArray[np.float32]:
    """The checkpoint rotates a head's row i with row i + size/2. llama.cpp rotates neighbours."""
    halves = weights.reshape(-1, 2, head_size // 2, weights.shape[1])
    return halves.transpose(0, 2, 1, 3).reshape(weights.shape)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the GGUF file to write")
    output: Path = parser.parse_args().output

    config = download_json("config.json")
    unfinished = output.with_suffix(".part")
    writer = gguf.GGUFWriter(unfinished, "llama")
    add_architecture(writer, config)
    add_tokenizer(writer, config)
    add_weights(writer, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    unfinished.replace(output)


if __name__ == "__main__":
    main()
