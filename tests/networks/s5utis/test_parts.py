import pytest
import torch

from segssm.networks.s5utis.block import STRIP_LENGTHS, Block
from segssm.networks.s5utis.ham import LowRank
from segssm.networks.s5utis.network import S5Utis
from segssm.networks.s5utis.settings import S5UtisSettings
from segssm.networks.s5utis.unetr import Up
from segssm.networks.unet.network import UNet
from segssm.networks.unet.settings import UNetSettings
from tests.networks.parity import assert_within, load_renamed, reference

BLOCK_NAMES = {
    "bn1": "attention_norm",
    "bn2": "feed_forward_norm",
    "gamma1": "attention_scale",
    "gamma2": "feed_forward_scale",
    "dw5": "attention.local",
    "dw3": "feed_forward.local",
    **{name: f"attention.{name}" for name in ("pre", "mix", "post")},
    **{name: f"feed_forward.{name}" for name in ("expand", "reduce")},
    **{f"row{k}": f"attention.rows.{i}" for i, k in enumerate(STRIP_LENGTHS)},
    **{f"col{k}": f"attention.columns.{i}" for i, k in enumerate(STRIP_LENGTHS)},
}


@pytest.fixture(params=[True, False], ids=["with gradients", "inference"])
def _grad_mode(request):
    with torch.set_grad_enabled(request.param):
        yield


@pytest.mark.usefixtures("_grad_mode")
def test_block_matches_segnext():
    data = reference("mscan_block")
    block = load_renamed(Block(32, 8), data, BLOCK_NAMES)
    assert_within(block.attention(block.attention_norm(data["x"])), data["attn"], 1e-5)
    assert_within(block(data["x"]), data["y"], 1e-5)


@pytest.mark.usefixtures("_grad_mode")
def test_up_block_matches_unetr():
    data = reference("unetr_up_block")
    names = {"up": "up", "conv_a": "fuse.first", "conv_b": "fuse.second"}
    up = load_renamed(Up(32, 16), data, names | {"shortcut": "fuse.shortcut"})
    assert_within(up(data["x"], data["skip"]), data["y"], 1e-5)


def test_factorisation_matches_the_hamburger():
    data = reference("ham_nmf")
    assert_within(load_renamed(LowRank(48), data, {"U0": "start"})(data["x"]), data["y"], 1e-5)


@pytest.mark.parametrize(
    ("network", "settings", "count"),
    [
        (UNet, UNetSettings(), 31_037_698),
        (UNet, UNetSettings(s4=True), 32_886_402),
        (S5Utis, S5UtisSettings(s4=False, decoder="ham"), 4_225_378),
        (S5Utis, S5UtisSettings(decoder="ham"), 4_644_770),
        (S5Utis, S5UtisSettings(s4=False), 5_028_194),
        (S5Utis, S5UtisSettings(), 5_447_586),
    ],
)
def test_parameter_counts_of_the_ablation_table(network, settings, count):
    with torch.device("meta"):
        assert sum(p.numel() for p in network(settings, 2).parameters()) == count


def test_s4_options_are_refused_without_s4():
    with pytest.raises(ValueError, match="need s4"):
        S5UtisSettings(s4=False, s4_bandlimit=0.2)
