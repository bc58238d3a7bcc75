"""Backends that are neither IBM's nor Qiskit's own."""

from qiskit.providers import BackendV2, Options
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel, ReadoutError


def misreading(probability):
    model = NoiseModel()
    model.add_all_qubit_readout_error(ReadoutError([[1 - probability, probability], [0, 1]]))
    return model


class Foreign(BackendV2):
    """A local simulator that counts its runs. Its noise may be an attribute or an option."""

    max_circuits = None

    def __init__(self, noise=None, *, calibration=1, provider=None, **options):
        super().__init__(provider=provider, name="foreign", **options)
        self._target = GenericBackendV2(3, seed=calibration).target
        self.simulator, self.calls = AerSimulator(noise_model=noise), 0

    @property
    def target(self):
        return self._target

    @classmethod
    def _default_options(cls):
        return Options(shots=1, flip=0.0)

    def run(self, circuits, **options):
        self.calls += 1
        noise = {"noise_model": misreading(self.options.flip)} if self.options.flip else {}
        return self.simulator.run(circuits, **options | noise | {"seed_simulator": 1})
