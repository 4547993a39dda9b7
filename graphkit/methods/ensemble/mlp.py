"""An average of small neural networks for binary classification: the ensemble's meta-learner.

`stacking` trains it to predict, from the features of a (protein, GO term) pair, whether the protein
has the term. Each *member* is a logistic regression plus one hidden layer:

    logit(x) = x . linear + squareplus(x @ hidden) . output
    squareplus(h) = (h + sqrt(h^2 + 1)) / 2

The design keeps scores from depending on the seed. All members start from the same logistic
regression, the activation is smooth, and their mean has the cost of one wide network. It is
implemented here because libraries take several times as long, as `benchmarks/stackers.py` measures.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from graphkit.utils.arrays import Floats, Indices, Mask
from graphkit.utils.jit import jit_helper, jit_kernel
from graphkit.utils.parallel import raise_if_cancelled
from graphkit.utils.regression import fit_logistic_regression
from graphkit.utils.serialization import Serializable
from graphkit.utils.simd import FLOATS_PER_CACHE_LINE, compute_dot_product, prefetch

MEMBER_COUNT = 4
HIDDEN_UNITS = 32  # per member
# More steps do not improve accuracy, and make the members differ more on unusual proteins.
TRAINING_STEPS = 2000
MINIBATCH_SIZE = 512
# The peak rate. It rises linearly during the warm-up and then falls linearly to zero.
LEARNING_RATE = 0.01
WEIGHT_DECAY = 0.2

# Limits the steps on a small training set.
_MAX_EPOCHS = 12
_WARMUP_STEPS = 50
_PREFETCH_DISTANCE = 8  # examples
_ADAM_EPSILON = 1e-8
# Keeps the moments of constant features from decaying into subnormal numbers, which are slow.
_MIN_MOMENT = 1e-20
# An example is sampled in proportion to its residual plus this.
_MIN_RESIDUAL = 0.01

# The examples on which the standardization and the logistic regression are fitted.
_SAMPLE_SIZE = 40_000
# A feature with a lower standard deviation is constant, and is ignored.
_CONSTANT_FEATURE_STD = 1e-4
# Limits the amplification of a feature that hardly varies in training.
_MIN_FEATURE_STD = 0.02


@dataclass(frozen=True, eq=False)
class MlpClassifier(Serializable):
    """The mean of the members, as one network. The last row of each array is its bias.

    Attributes:
        linear: Shape (features + 1,).
        hidden: Shape (features + 1, units).
        output: Shape (units,). It has no bias.

    Examples:
        A network that computes 10 * x + 1 + 2 * squareplus(x - 3):

        >>> linear, hidden = np.array([10.0, 1.0]), np.array([[1.0], [-3.0]])
        >>> classifier = MlpClassifier(linear, hidden, output=np.array([2.0]))
        >>> classifier.predict_logits(np.array([[3.0], [3.75]])).tolist()
        [32.0, 40.5]
    """

    linear: Floats
    hidden: Floats
    output: Floats

    @classmethod
    def fit(
        cls,
        features: Floats,
        is_positive: Mask,
        seed: int,
        weight_decay: float = WEIGHT_DECAY,
    ) -> MlpClassifier:
        """Minimize the log loss with AdamW.

        Args:
            features: Float32, shape (examples, features).
            is_positive: The class of each example.
            seed: The seed of the initial weights and the minibatches.
            weight_decay: AdamW's decoupled weight decay.
        """
        example_count, input_count = len(features), features.shape[1] + 1
        sample = slice(None, None, example_count // _SAMPLE_SIZE + 1)
        mean, scale = _fit_standardization(features[sample])
        inputs = np.c_[(features[sample] - mean) * scale, np.ones(len(features[sample]))]
        initial_linear = fit_logistic_regression(inputs, is_positive[sample], np.eye(input_count))

        # Importance sampling: most examples are obvious negatives, whose gradient is near zero.
        raw_linear = _undo_standardization(initial_linear, mean, scale).astype(np.float32)
        residuals = np.abs(expit(features @ raw_linear[:-1] + raw_linear[-1]) - is_positive)
        probabilities = (residuals + _MIN_RESIDUAL).astype(float)
        probabilities /= probabilities.sum()
        example_weights = (1 / (probabilities * example_count)).astype(np.float32)

        step_count = min(
            TRAINING_STEPS,
            _MAX_EPOCHS * example_count // MINIBATCH_SIZE + _WARMUP_STEPS,
        )
        rng = np.random.default_rng(seed)
        examples = _sample_systematically(probabilities, step_count * MINIBATCH_SIZE)
        linears, hiddens, outputs = [], [], []
        for _ in range(MEMBER_COUNT):
            raise_if_cancelled()
            linear = initial_linear.astype(np.float32)
            hidden = rng.standard_normal((input_count, HIDDEN_UNITS), np.float32) / input_count**0.5
            output = np.zeros(HIDDEN_UNITS, np.float32)
            minibatches = rng.permutation(examples).reshape(step_count, MINIBATCH_SIZE)
            data = features, mean, scale, is_positive, example_weights
            _train_member(linear, hidden, output, *data, minibatches, weight_decay)
            linears.append(linear)
            hiddens.append(hidden)
            outputs.append(output)
        return cls(
            _undo_standardization(np.mean(linears, axis=0), mean, scale),
            _undo_standardization(np.hstack(hiddens), mean, scale),
            np.concatenate(outputs, dtype=float) / MEMBER_COUNT,
        )

    def predict_logits(self, features: Floats) -> Floats:
        """Return the float32 logit of each row of `features`."""
        arrays = features, self.linear, self.hidden, self.output
        return _predict_logits(*(np.ascontiguousarray(array, np.float32) for array in arrays))


def _fit_standardization(features: Floats) -> tuple[Floats, Floats]:
    """Return the `mean` and `scale` for which (features - mean) * scale has unit variance."""
    std = features.std(axis=0)
    scale = np.where(std > _CONSTANT_FEATURE_STD, 1 / np.maximum(std, _MIN_FEATURE_STD), 0)
    return features.mean(axis=0), scale.astype(np.float32)


def _undo_standardization(layer: Floats, mean: Floats, scale: Floats) -> Floats:
    """Return the float64 layer that gives for raw features what `layer` does for standardized."""
    weights = (layer[:-1].T.astype(float) * scale).T
    return np.concatenate([weights, [layer[-1] - mean @ weights]])


def _sample_systematically(probabilities: Floats, count: int) -> Indices:
    """Return `count` indices, each of which occurs `count` times its probability, rounded.

    Examples:
        >>> _sample_systematically(np.array([0.5, 0.125, 0.375]), count=8).tolist()
        [0, 0, 0, 0, 1, 2, 2, 2]
    """
    boundaries = np.rint(np.r_[0, np.cumsum(probabilities)] * count).astype(int)
    return np.repeat(np.arange(len(probabilities)), np.diff(boundaries))


@jit_kernel
def _predict_logits(features: Floats, linear: Floats, hidden: Floats, output: Floats) -> Floats:
    """Run the forward pass, one row at a time.

    BLAS would round a row according to its position in the matrix, but a protein's scores must not
    depend on the rest of its batch. This loop also skips the many features that are zero.
    """
    feature_count, unit_count = features.shape[1], len(output)
    logits = np.empty(len(features), np.float32)
    activations = np.empty(unit_count, np.float32)
    # The nonzero features of a row, padded with zeros to a multiple of four.
    indices, values = (
        np.zeros(feature_count + 4, np.uint64),
        np.empty(feature_count + 4, np.float32),
    )
    for row in range(len(features)):
        count = 0
        for feature in range(feature_count):
            indices[count], values[count] = feature, features[row, feature]
            count += features[row, feature] != 0
        for padding in range(3):
            values[count + padding] = 0
        for unit in range(unit_count):
            activations[unit] = hidden[feature_count, unit]
        for i in range(0, count, 4):
            a, b, c, d = indices[i], indices[i + 1], indices[i + 2], indices[i + 3]
            p, q, r, s = values[i], values[i + 1], values[i + 2], values[i + 3]
            for unit in range(unit_count):
                first_half = p * hidden[a, unit] + q * hidden[b, unit]
                activations[unit] += first_half + (r * hidden[c, unit] + s * hidden[d, unit])
        for unit in range(unit_count):
            value = activations[unit]
            activations[unit] = (value + np.sqrt(value * value + np.float32(1))) * np.float32(0.5)
        linear_logit = compute_dot_product(features[row], linear) + linear[feature_count]
        logits[row] = compute_dot_product(activations, output) + linear_logit
    return logits


@jit_kernel
def _train_member(
    linear: Floats,
    hidden: Floats,
    output: Floats,
    features: Floats,
    mean: Floats,
    scale: Floats,
    is_positive: Mask,
    example_weights: Floats,
    minibatches: Indices,
    weight_decay: float,
) -> None:
    """Update the first three arrays in place by backpropagation, with one step per minibatch.

    `minibatches` has the shape (steps, MINIBATCH_SIZE) and holds row indices of `features`.
    """
    one, half = np.float32(1), np.float32(0.5)
    linear_moments = np.zeros((2, linear.size), np.float32)
    hidden_moments = np.zeros((2, hidden.size), np.float32)
    output_moments = np.zeros((2, output.size), np.float32)
    inputs = np.ones((MINIBATCH_SIZE, len(linear)), np.float32)  # The last column stays 1.
    slopes = np.empty((MINIBATCH_SIZE, len(output)), np.float32)
    errors = np.empty(MINIBATCH_SIZE, np.float32)
    for step, minibatch in enumerate(minibatches, 1):
        # Forward pass. `slopes` is the derivative of the activation.
        for row, example in enumerate(minibatch):
            upcoming_example = minibatch[min(row + _PREFETCH_DISTANCE, MINIBATCH_SIZE - 1)]
            for feature in range(0, len(mean), FLOATS_PER_CACHE_LINE):
                prefetch(features, upcoming_example * len(mean) + feature)
            for feature in range(len(mean)):
                inputs[row, feature] = (features[example, feature] - mean[feature]) * scale[feature]
        activations = inputs @ hidden
        for row in range(MINIBATCH_SIZE):
            for unit in range(len(output)):
                value = activations[row, unit]
                root = np.sqrt(value * value + one)
                activations[row, unit] = (value + root) * half
                slopes[row, unit] = activations[row, unit] / root
        hidden_logits, linear_logits = activations @ output, inputs @ linear

        # Backward pass. `errors` is the gradient of the mean log loss with respect to the logits.
        for row, example in enumerate(minibatch):
            probability = one / (one + np.exp(-hidden_logits[row] - linear_logits[row]))
            error = (probability - is_positive[example]) * example_weights[example]
            errors[row] = error / MINIBATCH_SIZE
            for unit in range(len(output)):
                slopes[row, unit] *= errors[row] * output[unit]

        rate = LEARNING_RATE * min(step / _WARMUP_STEPS, 1 - (step - 1) / len(minibatches))
        hidden_gradient = (inputs.T @ slopes).ravel()
        apply_adamw_step(hidden.ravel(), hidden_gradient, hidden_moments, step, rate, weight_decay)
        apply_adamw_step(output, errors @ activations, output_moments, step, rate, weight_decay)
        apply_adamw_step(linear, errors @ inputs, linear_moments, step, rate, 0.0)


@jit_helper
def apply_adamw_step(
    parameters: Floats,
    gradient: Floats,
    moments: Floats,
    step: int,
    learning_rate: float,
    weight_decay: float,
) -> None:
    """Apply one AdamW update in place, with beta1 = 0.9 and beta2 = 0.99.

    `moments`, shape (2, parameters), holds the moving averages of the gradient and its square.
    `step` counts from 1.
    """
    # The literals are beta1 and beta2, and 0.1 and 0.01 are 1 - beta1 and 1 - beta2.
    bias_corrected_rate = learning_rate * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
    first_moment, second_moment = moments[0], moments[1]
    for i in range(len(parameters)):
        first_moment[i] = 0.9 * first_moment[i] + 0.1 * gradient[i] + _MIN_MOMENT
        second_moment[i] = 0.99 * second_moment[i] + 0.01 * gradient[i] ** 2 + _MIN_MOMENT
        update = bias_corrected_rate * first_moment[i] / (np.sqrt(second_moment[i]) + _ADAM_EPSILON)
        parameters[i] -= update + learning_rate * weight_decay * parameters[i]
