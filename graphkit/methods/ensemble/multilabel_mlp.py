"""A multilayer perceptron with one hidden layer and an output per label.

`multilabel_scorer` trains it to predict all of a protein's frequent GO terms at once. Unlike the
small binary classifier in `mlp`, it spends its time in matrix products, so NumPy runs the loop.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import logit

from graphkit.methods.ensemble.mlp import apply_adamw_step
from graphkit.utils.arrays import Floats, Indices
from graphkit.utils.jit import jit_kernel
from graphkit.utils.parallel import raise_if_cancelled
from graphkit.utils.serialization import Serializable

_MAX_STEPS = 1500  # Caps the training time on a large dataset.
_MINIBATCH_SIZE = 256
# The peak rate. It rises linearly during the warm-up and then falls linearly to zero.
_LEARNING_RATE = 0.01
_WARMUP_STEPS = 30
_WEIGHT_DECAY = 0.1
_HIDDEN_DROPOUT_RATE = 0.2
_INPUT_BLOCK_DROPOUT_RATE = 0.2


@dataclass(frozen=True, eq=False)
class MultilabelMlp(Serializable):
    """A fully connected network with ReLU activations, whose outputs are logits.

    Attributes:
        parameters: The hidden layer's weights and bias, and then the output layer's.

    Examples:
        A network that computes h = relu(x0 - x1), and then the logits 2 h + 1 and -h:

        >>> parameters = [[1.0], [-1.0]], [0.0], [[2.0, -1.0]], [1.0, 0.0]
        >>> network = MultilabelMlp(tuple(map(np.array, parameters)))
        >>> network.predict_logits(np.array([[3.0, 1.0], [1.0, 3.0]])).tolist()
        [[5.0, -2.0], [1.0, 0.0]]
    """

    parameters: tuple[Floats, ...]

    @classmethod
    def fit(
        cls,
        inputs: Floats,
        targets: sparse.csr_array,
        example_weights: Floats,
        optional_blocks: Sequence[slice],
        seed: int,
        hidden_layer_size: int,
        epoch_count: int,
    ) -> MultilabelMlp:
        """Minimize the weighted log loss with AdamW.

        Args:
            inputs: Float32, shape (examples, inputs). They are centered but not scaled.
            targets: Boolean, shape (examples, labels).
            example_weights: Each example's weight in the loss.
            optional_blocks: Ranges of input columns that can be missing, and then are zero. Each
                is set to zero in a random part of every minibatch.
            seed: The seed of the initial weights, the minibatches and the dropout.
            hidden_layer_size: The number of hidden units.
            epoch_count: The number of passes over the examples, up to `_MAX_STEPS` minibatches.
        """
        rng = np.random.default_rng(seed)
        (example_count, input_count), label_count = inputs.shape, targets.shape[1]
        example_weights = example_weights.astype(np.float32)
        mean = inputs.mean(axis=0)
        # The outputs are offsets from these, so weight decay shrinks them towards the prior.
        frequencies = (example_weights @ targets + 1) / (example_weights.sum() + 2)
        prior_logits = logit(frequencies).astype(np.float32)

        initial_weights = rng.normal(0, 0.5 * input_count**-0.5, (input_count, hidden_layer_size))
        parameters = (
            initial_weights.astype(np.float32),
            np.zeros(hidden_layer_size, np.float32),
            np.zeros((hidden_layer_size, label_count), np.float32),
            np.zeros(label_count, np.float32),
        )
        moments = [np.zeros((2, values.size), np.float32) for values in parameters]

        minibatches = _sample_minibatches(rng, example_count, epoch_count)
        for step, rows in enumerate(minibatches):
            raise_if_cancelled()
            batch_inputs = inputs[rows]
            for block in optional_blocks:
                batch_inputs[rng.random(len(rows)) < _INPUT_BLOCK_DROPOUT_RATE, block] = 0
            batch_inputs -= mean
            is_kept = rng.random((len(rows), hidden_layer_size), np.float32) > _HIDDEN_DROPOUT_RATE
            gradients = _compute_gradients(
                parameters,
                batch_inputs,
                dropout_scales=is_kept * np.float32(1 / (1 - _HIDDEN_DROPOUT_RATE)),
                prior_logits=prior_logits,
                targets=targets[rows].toarray(),
                example_weights=example_weights[rows],
            )
            rate = _LEARNING_RATE * min((step + 1) / _WARMUP_STEPS, 1 - step / len(minibatches))
            for values, gradient, moment in zip(parameters, gradients, moments, strict=True):
                _update_parameters(values.ravel(), gradient.ravel(), moment, step + 1, rate)

        # Fold the centering and the prior into the biases.
        hidden_weights, hidden_bias, output_weights, output_bias = parameters
        hidden_bias -= mean @ hidden_weights
        return cls((hidden_weights, hidden_bias, output_weights, output_bias + prior_logits))

    def predict_logits(self, inputs: Floats) -> Floats:
        """Return float32 logits, shape (examples, labels).

        The forward pass uses double precision, because BLAS rounds a row according to its position
        in the matrix, and a protein's scores must not depend on the rest of its batch.
        """
        hidden_weights, hidden_bias, output_weights, output_bias = self._double_parameters
        hidden = np.maximum(inputs.astype(float) @ hidden_weights + hidden_bias, 0)
        logits: Floats = hidden @ output_weights + output_bias
        return logits.astype(np.float32)

    @cached_property
    def _double_parameters(self) -> list[Floats]:
        return [values.astype(float) for values in self.parameters]


def _sample_minibatches(rng: np.random.Generator, example_count: int, epoch_count: int) -> Indices:
    """Return the example indices of each step, shape (steps, `_MINIBATCH_SIZE`)."""
    order = np.concatenate([rng.permutation(example_count) for _ in range(epoch_count)])
    step_count = min(len(order) // _MINIBATCH_SIZE, _MAX_STEPS)
    return order[: step_count * _MINIBATCH_SIZE].reshape(step_count, _MINIBATCH_SIZE)


def _compute_gradients(
    parameters: Sequence[Floats],
    inputs: Floats,
    dropout_scales: Floats,
    prior_logits: Floats,
    targets: Floats,
    example_weights: Floats,
) -> tuple[Floats, ...]:
    """Return the gradient of a minibatch's summed log loss with respect to each of `parameters`."""
    hidden_weights, hidden_bias, output_weights, output_bias = parameters
    hidden = np.maximum(inputs @ hidden_weights + hidden_bias, 0) * dropout_scales
    logits = hidden @ output_weights + (output_bias + prior_logits)
    probabilities = 0.5 * np.tanh(0.5 * logits) + 0.5  # The sigmoid, but faster than SciPy's.

    # Each delta is the gradient with respect to a layer's output before its activation.
    output_delta = (probabilities - targets) * example_weights[:, None]
    hidden_delta = (output_delta @ output_weights.T) * (hidden > 0) * dropout_scales
    return (
        inputs.T @ hidden_delta,
        hidden_delta.sum(axis=0),
        hidden.T @ output_delta,
        output_delta.sum(axis=0),
    )


@jit_kernel
def _update_parameters(
    parameters: Floats, gradient: Floats, moments: Floats, step: int, learning_rate: float
) -> None:
    apply_adamw_step(parameters, gradient, moments, step, learning_rate, _WEIGHT_DECAY)
