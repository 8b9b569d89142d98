"""Small random checkpoints of the real architectures."""

import json

VOCABULARY = ["<pad>", "<s>", "</s>", "<unk>", *"|ETAONIHSRDLUMWCFGYPBVK'XJQZ"]
TINY = {
    "hidden_size": 32,
    "num_hidden_layers": 6,
    "num_attention_heads": 2,
    "intermediate_size": 48,
    "conv_dim": (16,) * 7,
    "num_conv_pos_embeddings": 16,
    "num_conv_pos_embedding_groups": 2,
    "initializer_range": 0.2,
}
BASE_ALONE = "encoders=[{name='base', checkpoint='facebook/wav2vec2-base-960h'}]"  # a setting
LAYER_NORM = {"feat_extract_norm": "layer", "do_stable_layer_norm": True, "conv_bias": True}


def save_tiny_checkpoint(folder, family="Wav2Vec2", head=True, size=TINY, **config):
    import transformers

    settings = getattr(transformers, f"{family}Config")(
        vocab_size=len(VOCABULARY), **{**size, **config}
    )
    architecture = getattr(transformers, f"{family}{'ForCTC' if head else 'Model'}")
    _save_random(architecture, settings, folder)
    if head:
        (folder / "vocab.json").write_text(json.dumps({t: i for i, t in enumerate(VOCABULARY)}))
    return folder


def save_tiny_whisper(folder, languages=("en", "de", "it")):
    """Its tokens are bytes. With no languages, it is an English-only checkpoint."""
    import tokenizers
    import transformers

    alphabet = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    tokenizer = tokenizers.Tokenizer(
        tokenizers.models.BPE({letter: index for index, letter in enumerate(alphabet)}, [])
    )
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    marks = ("endoftext", "startoftranscript", "transcribe", "notimestamps", *languages)
    tokenizer.add_special_tokens([f"<|{mark}|>" for mark in marks])
    end, start, task, plain, *codes = range(len(alphabet), tokenizer.get_vocab_size())
    ids = {"eos_token_id": end, "decoder_start_token_id": start}
    sizes = {"layers": 4, "attention_heads": 2, "ffn_dim": 48}
    config = transformers.WhisperConfig(
        vocab_size=tokenizer.get_vocab_size(),
        d_model=32,
        init_std=0.2,
        pad_token_id=end,
        bos_token_id=end,
        begin_suppress_tokens=None,
        **ids,
        **{f"{half}_{name}": n for half in ("encoder", "decoder") for name, n in sizes.items()},
    )
    _save_random(transformers.WhisperForConditionalGeneration, config, folder)
    tokenizer.save(str(folder / "tokenizer.json"))
    generation = ids | {"no_timestamps_token_id": plain, "is_multilingual": bool(languages)}
    if languages:
        generation["task_to_id"] = {"transcribe": task}
        generation["lang_to_id"] = {f"<|{n}|>": i for n, i in zip(languages, codes, strict=True)}
    (folder / "generation_config.json").write_text(json.dumps(generation))
    return folder


def _save_random(architecture, config, folder):
    import torch

    torch.manual_seed(0)
    model = architecture(config)
    with torch.no_grad():  # fresh norms and biases are 1 and 0, which would hide a dropped one
        for parameter in model.parameters():
            if parameter.ndim == 1:
                parameter.add_(0.1 * torch.randn_like(parameter))
    model.save_pretrained(folder)
