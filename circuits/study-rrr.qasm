OPENQASM 3.0;
// Step after step, theta takes 2*acos(sqrt(v)), for inputs scaled onto [0, 1].
include "stdgates.inc";
input float[64] _theta_0_;
input float[64] _theta_1_;
input float[64] _theta_2_;
input float[64] _theta_3_;
input float[64] _theta_4_;
input float[64] _theta_5_;
input float[64] _theta_6_;
gate rxx(p0) _gate_q_0, _gate_q_1 {
  h _gate_q_0;
  h _gate_q_1;
  cx _gate_q_0, _gate_q_1;
  rz(p0) _gate_q_1;
  cx _gate_q_0, _gate_q_1;
  h _gate_q_1;
  h _gate_q_0;
}
gate sxdg _gate_q_0 {
  s _gate_q_0;
  h _gate_q_0;
  s _gate_q_0;
}
gate ryy(p0) _gate_q_0, _gate_q_1 {
  sxdg _gate_q_0;
  sxdg _gate_q_1;
  cx _gate_q_0, _gate_q_1;
  rz(p0) _gate_q_1;
  cx _gate_q_0, _gate_q_1;
  sx _gate_q_0;
  sx _gate_q_1;
}
bit[5] mid;
bit[1] toss;
bit[4] z_0;
qubit[5] q;
qubit[1] coin;
reset q[0];
ry(_theta_0_) q[0];
mid[0] = measure q[0];
rxx(-1.5402694668763792) q[0], q[2];
ryy(-1.5402694668763792) q[0], q[2];
rxx(1.8717047596985856) q[3], q[4];
ryy(1.8717047596985856) q[3], q[4];
rxx(0.9160604683052376) q[0], q[3];
ryy(0.9160604683052376) q[0], q[3];
rxx(1.7096957144982396) q[1], q[2];
ryy(1.7096957144982396) q[1], q[2];
reset coin[0];
ry(2.214297435588181) coin[0];
toss[0] = measure coin[0];
if (!toss[0]) {
  reset q[1];
  reset q[2];
  reset q[3];
  reset q[4];
}
reset q[0];
ry(_theta_1_) q[0];
mid[0] = measure q[0];
rxx(-1.5402694668763792) q[0], q[2];
ryy(-1.5402694668763792) q[0], q[2];
rxx(1.8717047596985856) q[3], q[4];
ryy(1.8717047596985856) q[3], q[4];
rxx(0.9160604683052376) q[0], q[3];
ryy(0.9160604683052376) q[0], q[3];
rxx(1.7096957144982396) q[1], q[2];
ryy(1.7096957144982396) q[1], q[2];
reset coin[0];
ry(2.214297435588181) coin[0];
toss[0] = measure coin[0];
if (!toss[0]) {
  reset q[1];
  reset q[2];
  reset q[3];
  reset q[4];
}
reset q[0];
ry(_theta_2_) q[0];
mid[0] = measure q[0];
rxx(-1.5402694668763792) q[0], q[2];
ryy(-1.5402694668763792) q[0], q[2];
rxx(1.8717047596985856) q[3], q[4];
ryy(1.8717047596985856) q[3], q[4];
rxx(0.9160604683052376) q[0], q[3];
ryy(0.9160604683052376) q[0], q[3];
rxx(1.7096957144982396) q[1], q[2];
ryy(1.7096957144982396) q[1], q[2];
reset coin[0];
ry(2.214297435588181) coin[0];
toss[0] = measure coin[0];
if (!toss[0]) {
  reset q[1];
  reset q[2];
  reset q[3];
  reset q[4];
}
reset q[0];
ry(_theta_3_) q[0];
mid[0] = measure q[0];
rxx(-1.5402694668763792) q[0], q[2];
ryy(-1.5402694668763792) q[0], q[2];
rxx(1.8717047596985856) q[3], q[4];
ryy(1.8717047596985856) q[3], q[4];
rxx(0.9160604683052376) q[0], q[3];
ryy(0.9160604683052376) q[0], q[3];
rxx(1.7096957144982396) q[1], q[2];
ryy(1.7096957144982396) q[1], q[2];
reset coin[0];
ry(2.214297435588181) coin[0];
toss[0] = measure coin[0];
if (!toss[0]) {
  reset q[1];
  reset q[2];
  reset q[3];
  reset q[4];
}
reset q[0];
ry(_theta_4_) q[0];
mid[0] = measure q[0];
rxx(-1.5402694668763792) q[0], q[2];
ryy(-1.5402694668763792) q[0], q[2];
rxx(1.8717047596985856) q[3], q[4];
ryy(1.8717047596985856) q[3], q[4];
rxx(0.9160604683052376) q[0], q[3];
ryy(0.9160604683052376) q[0], q[3];
rxx(1.7096957144982396) q[1], q[2];
ryy(1.7096957144982396) q[1], q[2];
reset coin[0];
ry(2.214297435588181) coin[0];
toss[0] = measure coin[0];
if (!toss[0]) {
  reset q[1];
  reset q[2];
  reset q[3];
  reset q[4];
}
reset q[0];
ry(_theta_5_) q[0];
mid[0] = measure q[0];
rxx(-1.5402694668763792) q[0], q[2];
ryy(-1.5402694668763792) q[0], q[2];
rxx(1.8717047596985856) q[3], q[4];
ryy(1.8717047596985856) q[3], q[4];
rxx(0.9160604683052376) q[0], q[3];
ryy(0.9160604683052376) q[0], q[3];
rxx(1.7096957144982396) q[1], q[2];
ryy(1.7096957144982396) q[1], q[2];
reset coin[0];
ry(2.214297435588181) coin[0];
toss[0] = measure coin[0];
if (!toss[0]) {
  reset q[1];
  reset q[2];
  reset q[3];
  reset q[4];
}
reset q[0];
ry(_theta_6_) q[0];
mid[0] = measure q[0];
rxx(-1.5402694668763792) q[0], q[2];
ryy(-1.5402694668763792) q[0], q[2];
rxx(1.8717047596985856) q[3], q[4];
ryy(1.8717047596985856) q[3], q[4];
rxx(0.9160604683052376) q[0], q[3];
ryy(0.9160604683052376) q[0], q[3];
rxx(1.7096957144982396) q[1], q[2];
ryy(1.7096957144982396) q[1], q[2];
reset coin[0];
ry(2.214297435588181) coin[0];
toss[0] = measure coin[0];
if (!toss[0]) {
  reset q[1];
  reset q[2];
  reset q[3];
  reset q[4];
}
z_0[0] = measure q[1];
z_0[1] = measure q[2];
z_0[2] = measure q[3];
z_0[3] = measure q[4];
