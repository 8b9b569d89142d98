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
LAYER_NORM = {"feat_extract_norm": "layer", "do_stable_layer_norm": True, "conv_bias": True}


def save_tiny_checkpoint(folder, family="Wav2Vec2", head=True, size=TINY, **config):
    import torch
    import transformers

    torch.manual_seed(0)
    settings = getattr(transformers, f"{family}Config")(
        vocab_size=len(VOCABULARY), **{**size, **config}
    )
    model = getattr(transformers, f"{family}{'ForCTC' if head else 'Model'}")(settings)
    with torch.no_grad():  # fresh norms and biases are 1 and 0, which would hide a dropped one
        for parameter in model.parameters():
            if parameter.ndim == 1:
                parameter.add_(0.1 * torch.randn_like(parameter))
    model.save_pretrained(folder)
    if head:
        (folder / "vocab.json").write_text(json.dumps({t: i for i, t in enumerate(VOCABULARY)}))
    return folder
