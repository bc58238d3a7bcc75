"""Slow, obvious implementations of equations (53) and (57), sharing no code with the package."""

from functools import reduce

import numpy as np
from scipy.linalg import expm
from scipy.stats import binom

X, Y, Z = np.array([[0, 1], [1, 0]]), np.array([[0, -1j], [1j, 0]]), np.diag([1.0, -1.0])


def on(width, operators):
    """A product of one-qubit operators; qubit 0 is the least significant."""
    return reduce(np.kron, [operators.get(qubit, np.eye(2)) for qubit in reversed(range(width))])


def exchange(width, first, second):
    return on(width, {first: X, second: X}) + on(width, {first: Y, second: Y})


def unitary(ptr):
    width = ptr.qubits + 1
    field = sum(h * on(width, {q: Z}) for q, h in enumerate(np.broadcast_to(ptr.field, width)))
    if ptr.trotter_steps is None:
        terms = (ptr.couplings[pair] * exchange(width, *pair) for pair in ptr.edges)
        return expm(-1j * ptr.time * sum(terms, field))
    turn = expm(-1j * ptr.time * field / ptr.trotter_steps / ptr.trotter_order)
    layer = turn if ptr.trotter_order == 2 else np.eye(len(turn))
    for first, second, angle, _ in ptr.layer:
        layer = expm(-1j * angle * exchange(width, first, second)) @ layer
    return np.linalg.matrix_power(turn @ layer, ptr.trotter_steps)


def ptr_channel(ptr):
    u, size = unitary(ptr), 2**ptr.qubits

    def step(rho, v):
        joint = u @ np.kron(rho, np.diag([v, 1 - v])) @ u.conj().T
        return np.einsum("iaja->ij", joint.reshape(size, 2, size, 2))

    return step


def states(channel, sigma, alpha, inputs, window=None, last=None):
    def step(rho, v, apply=channel):
        return (1 - alpha) * apply(rho, v) + alpha * sigma

    result, before = [], sigma
    for time, v in enumerate(inputs):
        if window is not None:
            before = reduce(step, inputs[max(0, time + 1 - window) : time], sigma)
        result.append(step(before, v, last or channel))
        before = step(before, v)
    return np.array(result)


def reservoir_states(reservoir, inputs, window=None, fraction=1.0):
    last = ptr_channel(reservoir.xy.shortened(fraction))
    sigma = reservoir.sigma.density_matrix()
    return states(ptr_channel(reservoir.xy), sigma, reservoir.alpha, inputs, window, last)


def laws(rhos):
    return np.einsum("tii->ti", rhos).real


def signs(size):
    qubits = size.bit_length() - 1
    return np.array([on(qubits, {qubit: Z}).diagonal() for qubit in range(qubits)])


def z_of(rhos):
    return laws(rhos) @ signs(rhos.shape[1]).T


def zz_of(rhos):
    table = signs(rhos.shape[1])
    return np.einsum("to,io,jo->tij", laws(rhos), table, table)


def z(reservoir, inputs, window=None, fraction=1.0):
    return z_of(reservoir_states(reservoir, inputs, window, fraction))


def uniform(count, seed=0):
    return np.random.default_rng(seed).random(count)


def assert_exact(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-10)


def assert_same_law(samples, expected_z, expected_zz=None):
    """Z's, and ZZ's if given, pass exact binomial tests that a true law fails once in 10,000."""
    for seen, expected in ((samples.z, expected_z), (samples.zz, expected_zz)):
        if expected is not None:
            law = binom(samples.shots, ((1 + expected) / 2).clip(0, 1))
            zeros = np.round(samples.shots * (1 + seen) / 2)
            assert np.minimum(law.cdf(zeros), law.sf(zeros - 1)).min() > 2.5e-5 / seen.size
