import pytest
import torch
from transformers import Sam2VideoConfig, Sam2VideoModel

from harness.datasets.layouts.smoke import SmokeFrames

SIDE, WIDTH = 224, 128
"""At this side Hiera's windows need no padding, so `sam2-fast` computes just what transformers does."""


def tiny_model():
    hiera = {"hidden_size": 8, "embed_dim_per_stage": [8, 16, 32, 64], "blocks_per_stage": [1, 2, 3, 2]}
    config = Sam2VideoConfig(
        vision_config={
            "backbone_config": {"model_type": "sam2_hiera_det_model", "global_attention_blocks": [4], **hiera},
            "backbone_channel_list": [64, 32, 16, 8],
            "backbone_feature_sizes": [[SIDE // stride] * 2 for stride in (4, 8, 16)],
            "fpn_hidden_size": WIDTH,
        },
        prompt_encoder_config={"hidden_size": WIDTH, "image_size": SIDE},
        image_size=SIDE,
        memory_attention_hidden_size=WIDTH,
        memory_attention_num_layers=2,
        memory_attention_feed_forward_hidden_size=32,
        memory_attention_rope_feat_sizes=[SIDE // 16] * 2,
        memory_encoder_hidden_size=WIDTH,
        mask_downsampler_embed_dim=WIDTH,
        memory_fuser_embed_dim=WIDTH,
        memory_fuser_intermediate_dim=32,
    )
    config.mask_decoder_config.update({"hidden_size": WIDTH, "mlp_dim": 32, "num_attention_heads": 2})
    torch.manual_seed(0)
    model = Sam2VideoModel(config).eval().requires_grad_(False)
    for name, weight in model.named_parameters():  # transformers' own are so small that memory would change nothing
        if "norm" not in name:
            is_layer = weight.ndim > 1 and name.endswith("weight")
            weight.normal_(std=weight[0].numel() ** -0.5 if is_layer else 0.1)
    for layer in model.memory_attention.layers:
        layer.cross_attn_image.o_proj.weight *= 4
    model.memory_encoder.mask_downsampler.final_conv.weight *= 4
    decoder = model.mask_decoder
    for head in decoder.output_hypernetworks_mlps:  # masks then cover about half of a frame, and not a few specks
        head.proj_out.weight -= head.proj_out.weight.mean(dim=0)
        head.proj_out.bias.zero_()
    # It always sees the target, and rounding cannot change which candidate it prefers.
    decoder.pred_obj_score_head.proj_out.bias.fill_(4)
    decoder.iou_prediction_head.proj_out.bias.copy_(torch.tensor([-6, -6, 6, -6]))
    return model


@pytest.fixture
def model():
    return tiny_model()


@pytest.fixture(scope="session")
def weights(tmp_path_factory):
    """The folder of a tiny random model."""
    folder = tmp_path_factory.mktemp("sam2")
    tiny_model().save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def frames():
    """Two targets, and more frames than the memory holds."""
    return [SmokeFrames("pair").read(index) for index in range(20)]
