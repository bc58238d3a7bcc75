OPENQASM 3.0;
include "stdgates.inc";

// One time step. The job names `level` as the input, and searches the other parameters.
input float[64] level;
input float[64] gain;
input float[64] near;
input float[64] far;

// Exchanges a part of two qubits' states, so that old inputs leak out through the reset.
gate exchange(turn) a, b {
  cx b, a;
  cry(2 * turn) a, b;
  cx b, a;
}

qubit[3] q;
reset q[0];
ry(gain * level) q[0];
exchange(far) q[1], q[2];
exchange(near) q[0], q[1];
