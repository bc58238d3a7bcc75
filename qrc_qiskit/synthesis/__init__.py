"""A reservoir as Qiskit circuits, and their placement on a device."""

lazy from .circuits import calibration_circuit as calibration_circuit
lazy from .circuits import coin_circuit as coin_circuit
lazy from .circuits import static_circuit as static_circuit
lazy from .compilation import CompiledTile as CompiledTile
lazy from .compilation import compile_tiles as compile_tiles
lazy from .compilation import is_echoed as is_echoed
lazy from .compilation import require_support as require_support
lazy from .device import Device as Device
lazy from .parts import Parts as Parts
lazy from .parts import output_of as output_of
lazy from .parts import reservoir_parts as reservoir_parts
