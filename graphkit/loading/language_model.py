"""Embedding sequences with a protein language model, which requires the `sequence` extra.

An embedding is a fixed-length vector per sequence, and similar vectors suggest similar functions. A
load embeds the dataset's sequences, and a prediction embeds new ones with the same model. PyTorch
and transformers are optional, so they are imported inside the functions.
"""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from graphkit.errors import GraphkitError
from graphkit.model import Embeddings, Sequences
from graphkit.model.cache import PersistentKey
from graphkit.store.cache import DiskCache, get_revision_directory
from graphkit.store.metadata import DatasetMetadata
from graphkit.utils.arrays import Floats
from graphkit.utils.option_names import format_option
from graphkit.utils.progress import show_progress

# Both are ESM-2. The larger is the standard choice, but takes a day per proteome without a GPU.
DEFAULT_GPU_MODEL = "facebook/esm2_t33_650M_UR50D"
DEFAULT_CPU_MODEL = "facebook/esm2_t12_35M_UR50D"
# In residues. A longer sequence is truncated at its C-terminal end. The first is ESM-2's limit.
_MAX_LENGTH = 1022
_CPU_MODEL_MAX_LENGTH = 400
_CPU_MODELS = DEFAULT_CPU_MODEL, "facebook/esm2_t6_8M_UR50D"  # These are chosen for their speed.
_MAX_BATCH_RESIDUES = {"cuda": 16_000, "mps": 4000, "cpu": 1600}


@dataclass(frozen=True)
class LanguageModel:
    """Everything that determines a sequence's embedding. It is stored in a dataset's summary.

    Attributes:
        name: A name on the Hugging Face hub, or the absolute path of a directory.
        max_length: The number of N-terminal residues that are embedded.
    """

    name: str
    max_length: int

    @classmethod
    def from_option(cls, option: str) -> LanguageModel:
        """Resolve the option `language_model`: `auto`, a name on the hub, or a directory."""
        name = option
        if option == "auto":
            name = DEFAULT_CPU_MODEL if _select_device() == "cpu" else DEFAULT_GPU_MODEL
        elif Path(option).is_dir():
            name = str(Path(option).resolve())
        return cls(name, _CPU_MODEL_MAX_LENGTH if name in _CPU_MODELS else _MAX_LENGTH)

    @classmethod
    def from_metadata(cls, metadata: DatasetMetadata) -> LanguageModel | None:
        """Return the model that embedded a dataset's sequences, or None if no model did."""
        name = metadata.language_model_name
        if name is None:
            return None
        if "language_model" in metadata.summary:
            return cls(**metadata.summary["language_model"])
        # Release 0.2 stored only the option, and chose the length by the device.
        max_length = _CPU_MODEL_MAX_LENGTH if _select_device() == "cpu" else _MAX_LENGTH
        return cls(cls.from_option(name).name, max_length)


@dataclass(frozen=True)
class _EmbeddingsKey(PersistentKey[Floats]):
    model_name: str
    model_files: tuple[tuple[str, int], ...]  # names and modification times, for a local model
    sequences: tuple[str, ...]


def embed_with_dataset_model(metadata: DatasetMetadata, sequences: Sequences) -> Embeddings | None:
    """Embed `sequences` with the dataset's language model, or return None if it has none.

    A protein without a sequence gets a zero vector.
    """
    model = LanguageModel.from_metadata(metadata)
    if model is None:
        return None
    present_indices = np.flatnonzero(sequences.is_present)
    present_vectors = get_or_compute_embeddings(sequences[present_indices].to_strings(), model)
    vectors = np.zeros((len(sequences), present_vectors.shape[1]), np.float32)
    vectors[present_indices] = present_vectors
    return Embeddings(vectors)


def get_or_compute_embeddings(sequences: list[str], model: LanguageModel) -> Floats:
    """Return embeddings of shape (sequences, dimensions), from the disk cache if possible."""
    device = _select_device()
    truncated = [sequence[: model.max_length] for sequence in sequences]
    # Empty for a name on the hub. For a directory, a changed file invalidates the cache.
    model_files = sorted(
        (file.name, file.stat().st_mtime_ns) for file in Path(model.name).glob("*")
    )
    key = _EmbeddingsKey(model.name, tuple(model_files), tuple(truncated))
    cache = DiskCache(get_revision_directory("embeddings"))
    return cache.get_or_compute(key, lambda: run_language_model(truncated, model.name, device))


def run_language_model(sequences: list[str], model_name: str, device: str) -> Floats:
    """Return the mean of each sequence's last hidden states, with shape (sequences, dimensions)."""
    import torch

    tokenizer, model = _load_model(model_name, device)
    vectors = np.zeros((len(sequences), model.config.hidden_size), np.float32)
    total_residue_count = sum(map(len, sequences))
    embedded_residue_count = 0
    step = f"Embedding {len(sequences):,} sequences with {model_name} on {device} (once)"
    with show_progress(step) as update_progress, torch.inference_mode():
        for batch_indices in _iter_batches(sequences, max_residues=_MAX_BATCH_RESIDUES[device]):
            batch = [sequences[index] for index in batch_indices]
            vectors[batch_indices] = _embed_batch(batch, tokenizer, model, device)
            embedded_residue_count += sum(map(len, batch))
            update_progress(embedded_residue_count, total_residue_count)
    return vectors


def _iter_batches(sequences: list[str], max_residues: int) -> Iterator[list[int]]:
    """Yield batches of indices into `sequences`, longest first, so that little padding is needed.

    Examples:
        >>> list(_iter_batches(["MK", "MKVLAA", "MKV", "M"], max_residues=6))
        [[1], [2, 0], [3]]
    """
    pending_indices = sorted(range(len(sequences)), key=lambda index: -len(sequences[index]))
    while pending_indices:
        padded_length = len(sequences[pending_indices[0]])
        batch_size = max(max_residues // padded_length, 1)
        yield pending_indices[:batch_size]
        pending_indices = pending_indices[batch_size:]


def _select_device() -> str:
    """Return the fastest PyTorch device that is available."""
    try:
        import torch
    except ImportError as error:
        raise GraphkitError(
            f"{format_option('language-model')} requires the `sequence` extra: run "
            'pip install ".[sequence]" in graphkit\'s directory.'
        ) from error
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def _load_model(model_name: str, device: str) -> tuple[Any, Any]:
    """Return the tokenizer, and the model in evaluation mode."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(model_name)
        model = transformers.AutoModel.from_pretrained(model_name).to(device).eval()
    except (OSError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise GraphkitError(
            f"The model '{model_name}' could not be loaded ({reason}). "
            f"{format_option('language-model')} must be a name on the model hub, or a directory."
        ) from error
    return tokenizer, model


def _embed_batch(sequences: list[str], tokenizer: Any, model: Any, device: str) -> Floats:
    """Mean-pool the last hidden states over the residues, without padding and special tokens."""
    import torch

    tokens = tokenizer(
        [" ".join(sequence) for sequence in sequences],
        padding=True,
        return_tensors="pt",
        return_special_tokens_mask=True,
    ).to(device)
    # The tokenizer counts padding as special tokens, so this mask excludes both.
    is_residue = 1 - tokens.pop("special_tokens_mask")[..., None]  # (sequences, tokens, 1)
    # Autocast applies bfloat16 to matrix products only. Converting the weights instead would also
    # round the residual stream and the position encodings.
    with torch.autocast(device, torch.bfloat16) if _supports_bfloat16(device) else nullcontext():
        hidden_states = model(**tokens).last_hidden_state  # (sequences, tokens, dimensions)
    residue_counts = is_residue.sum(1).clamp(min=1)
    mean_states = (hidden_states.float() * is_residue).sum(1) / residue_counts
    return mean_states.cpu().numpy()


def _supports_bfloat16(device: str) -> bool:
    """Return whether `device` is a GPU with native bfloat16 arithmetic."""
    import torch

    return device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
