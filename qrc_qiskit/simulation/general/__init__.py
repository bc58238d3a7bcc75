"""The engine for any step, whose state is kept only on the qubits that are not reset."""
