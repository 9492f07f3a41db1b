import subprocess
import sys

import numpy as np
import pytest

from agent_core.models.encoder import DEFAULT_ENCODER, EncoderUnavailable, load_encoder, save_encoder
from agent_core.settings import Settings
from tests.models.encoders import need_encoder


@pytest.fixture(scope="module")
def encoder():
    return need_encoder()


def test_texts_of_like_meaning_are_nearer(encoder):
    car, same, other = encoder.encode(["My car will not start", "The vehicle's engine is dead", "Bake it for an hour"])
    assert car @ same > car @ other + 0.3


def test_any_text_gives_a_row_of_unit_length(encoder):
    vectors = encoder.encode(["hello", "", " ", "\x00", "\ud83d", "你好 😀", "[SEP]", "word " * 20_000])
    assert vectors.dtype == np.float32
    assert np.linalg.norm(vectors, axis=1) == pytest.approx([1] * 8, abs=1e-5)
    assert encoder.encode([]).shape == (0, encoder.dimensions)


def test_a_vector_does_not_depend_on_its_batch(encoder):
    alone = encoder.encode(["reset my password"])[0]
    among = encoder.encode(["a far longer text about entirely different things, 12345!", "reset my password"])[1]
    assert np.array_equal(alone, among)


def test_a_process_has_one_encoder_of_a_name(encoder, tmp_path):
    assert load_encoder(Settings(encoder=DEFAULT_ENCODER, cache=tmp_path)) is encoder


def test_a_saved_folder_is_the_same_encoder_until_its_files_change(encoder, tmp_path):
    for name in ("baked", "edited"):
        save_encoder(Settings(), tmp_path / name)
    with (tmp_path / "edited/tokenizer.json").open("a") as file:
        file.write("\n")
    baked = load_encoder(Settings(project=tmp_path, encoder="baked"))
    assert baked is not encoder
    assert np.array_equal(baked.encode(["hello"]), encoder.encode(["hello"]))
    assert baked.fingerprint == encoder.fingerprint
    assert load_encoder(Settings(project=tmp_path, encoder="edited")).fingerprint != encoder.fingerprint


def test_a_later_start_does_without_the_hub(encoder):
    program = (
        "import sys; sys.modules['huggingface_hub'] = None\n"
        "from agent_core.models.encoder import Settings, load_encoder\n"
        "print(load_encoder(Settings()).fingerprint)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.strip() == encoder.fingerprint, done.stderr


def test_a_missing_folder_is_named_with_what_it_needs():
    with pytest.raises(EncoderUnavailable, match=r"nowhere must hold tokenizer\.json.*AGENTCORE_ENCODER"):
        load_encoder(Settings(encoder="./nowhere"))


def test_a_damaged_model_is_unavailable_until_repaired(encoder, tmp_path):
    settings = Settings(encoder=str(tmp_path))
    save_encoder(Settings(), tmp_path)
    (tmp_path / "onnx/model_quantized.onnx").write_bytes(b"half a download")
    with pytest.raises(EncoderUnavailable, match="model_quantized"):
        load_encoder(settings)
    save_encoder(Settings(), tmp_path)
    assert load_encoder(settings).dimensions == encoder.dimensions
