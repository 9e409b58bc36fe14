"""A ReLU network's forward and backward passes in NumPy. Each row of `x` is one case."""

import numpy as np

Layer = tuple[np.ndarray, np.ndarray]  # weights of shape (outputs, inputs), and biases


def forward(layers: list[Layer], x: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Each layer's input, and its affine image. The last of those is the output."""
    inputs, sums = [], []
    for weights, biases in layers:
        inputs.append(x)
        sums.append(x @ weights.T + biases)
        x = np.maximum(sums[-1], 0)
    return inputs, sums


def squared_error(layers: list[Layer], x: np.ndarray, y: np.ndarray) -> float:
    """The mean over cases of the squared distance from output to target."""
    output = forward(layers, x)[1][-1]
    return float(((output - y) ** 2).sum() / len(x))


def backward(layers: list[Layer], x: np.ndarray, y: np.ndarray) -> list[Layer]:
    """The gradient of `squared_error` in each layer's weights and biases."""
    inputs, sums = forward(layers, x)
    delta = 2 * (sums[-1] - y) / len(x)
    gradients = []
    for index in reversed(range(len(layers))):
        gradients.append((delta.T @ inputs[index], delta.sum(axis=0)))
        if index:
            delta = (delta @ layers[index][0]) * (sums[index - 1] > 0)
    return gradients[::-1]


def descend(layers: list[Layer], x: np.ndarray, y: np.ndarray, rate: float) -> list[Layer]:
    """One step against the gradient."""
    return [
        (weights - rate * weight_gradient, biases - rate * bias_gradient)
        for (weights, biases), (weight_gradient, bias_gradient) in zip(layers, backward(layers, x, y), strict=True)
    ]
