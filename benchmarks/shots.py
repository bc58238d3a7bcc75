"""``sample`` against Aer's sampler on the literal circuits."""

import numpy as np
from qiskit import transpile
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel
from qiskit_aer.primitives import SamplerV2
from qiskit_ibm_runtime.fake_provider import FakeBoston

import qrc_qiskit as qrc
from qrc_qiskit.reservoirs import input_angles
from qrc_qiskit.sampling import Options, Sampler
from qrc_qiskit.sampling.backends import noisy

from .exact import reservoir_of
from .measure import check_agreement, heading, peak_megabytes, row, timed, uniform

STEPS, SHOTS, BASELINE_STEPS = 2000, 1024, 30


def sampler_seconds(reservoir, circuit, angles, is_noisy, threads, *, method, count, budget):
    """Seconds per step and Z's. Transpiling and building the noise model are not timed."""
    options = {"method": method, "max_parallel_threads": threads}
    if is_noisy:
        fake, (tile,) = FakeBoston(), Sampler(reservoir, "fake_boston", Options(tiles=1)).tiles
        layout = {"initial_layout": list(tile.qubits), "scheduling_method": "alap"}
        circuit = transpile(circuit, fake, optimization_level=2, seed_transpiler=0, **layout)
        options["noise_model"] = NoiseModel.from_backend(fake)
    else:
        circuit = transpile(circuit, AerSimulator(method=method), optimization_level=2)
    sampler = SamplerV2(seed=1, options={"backend_options": options})

    def run(steps):
        return timed(lambda: sampler.run([(circuit, angles[:steps])], shots=SHOTS).result(), budget)

    # The difference of two runs leaves out the fixed cost, which a long run would spread thin.
    (few, _), (many, result) = run(2), run(2 + count)
    z = 1 - 2 * result[0].data.z.to_bool_array(order="little").mean(axis=1)
    return (many - few) / count, z


def baseline(reservoir, v, window, is_noisy, threads):
    circuit = qrc.to_circuit(reservoir, v[:window], bind=False)
    angles = np.lib.stride_tricks.sliding_window_view(input_angles(v), window)
    timing = {"method": "statevector", "count": BASELINE_STEPS, "budget": 0.1}
    return sampler_seconds(reservoir, circuit, angles, is_noisy, threads, **timing)


def against_the_sampler(threads):
    heading(
        f"Shots: n = 4, {SHOTS} shots, {STEPS} steps, in seconds",
        *(
            "Backend",
            "Topology",
            "Window",
            "Tiles",
            "Ours",
            "Aer's sampler, extrapolated",
            "Ratio",
            "Our peak MB",
        ),
    )
    v = uniform(STEPS)
    for backend, window, tilings in (("aer", 20, [None]), ("fake_boston", 8, [1, None])):
        for topology in ("line", "all_to_all"):
            reservoir = reservoir_of("ptr", 4, topology)
            per_step, z = baseline(reservoir, v, window, backend != "aer", threads)
            for tiles in tilings:

                def call(arguments=(reservoir, v, SHOTS, backend, window), tiles=tiles):
                    noisy._fake.cache_clear()  # loading the device counts too
                    return qrc.sample(*arguments, seed=0, tiles=tiles)

                seconds, samples = timed(call)
                if samples.tiles == 1:
                    check_agreement(samples.z[window - 1 :][: len(z)], z, 5 * (2 / SHOTS) ** 0.5)
                theirs = per_step * STEPS
                row(
                    backend,
                    topology,
                    window,
                    samples.tiles,
                    seconds,
                    theirs,
                    theirs / seconds,
                    peak_megabytes(call),
                )
