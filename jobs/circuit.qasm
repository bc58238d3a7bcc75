OPENQASM 3.0;
include "stdgates.inc";

// One time step. The job names `level` as the input, and searches the other parameters.
input float[64] level;
input float[64] gain;
input float[64] offset;
input float[64] leak;
qubit[3] q;

// Qubit 2 takes over what qubit 1 held, and qubit 1 a part of what qubit 0 held.
swap q[1], q[2];
cry(leak) q[0], q[1];
reset q[0];
ry(gain * level + offset) q[0];
