"""A stand-in for IBM's HTTP service on the loopback interface. Aer runs the submitted payloads."""

import base64
import json
import re
import threading
import time
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from urllib.parse import parse_qs, urlparse

import numpy as np
import rustworkx as rx
from ibm_quantum_schemas.common import CompressedTensorModel
from ibm_quantum_schemas.executor import version_2_0 as schema
from qiskit import QuantumCircuit
from qiskit.circuit import Measure, Reset
from qiskit_aer import AerSimulator
from qiskit_ibm_runtime.quantum_program.converters.converters_2_0 import quantum_program_from_2_0

TOKEN = "secret-token-of-the-stand-in"
CRN = "crn:v1:bluemix:public:quantum-computing:us-east:a/account:instance::"
PAID_CRN = CRN.replace(":instance:", ":paid:")
DEVICES = ("manila", "boston", "miami")


class StandIn(ThreadingHTTPServer):
    """``jobs`` holds all that was ever submitted. With ``hold``, they stay queued.

    Billing follows IBM's: a job needs ``charge`` seconds, and is stopped and billed at its cap if
    that is lower. A failure is billed 0. While ``pending``, no bill is final. An instance sees only
    its own jobs, and past its ``allowance`` they wait.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.jobs, self.faults, self.batches = {}, [], []
        self.hold, self.plan, self.failing, self.flip = False, "free", 0, 0.0
        self.lag, self.charge = 0, 3  # listings that miss a stored job; seconds billed for one
        self.pending, self.allowance, self.stubborn = False, None, False
        self.instances = {CRN: "lab"}
        self.timed = None  # the seconds that a result's chunk_timing spans
        self.drift = lambda properties: None  # changes the calibration under which jobs run
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def environment(self, empty_file):
        url = f"http://127.0.0.1:{self.server_port}"
        return {
            "QISKIT_IBM_TOKEN": TOKEN,
            "QISKIT_IBM_INSTANCE": CRN,
            "QISKIT_IBM_URL": f"{url}/experimental",
            "QISKIT_IBM_CHANNEL": "ibm_quantum_platform",
            "IBM_CREDENTIALS_FILE": str(empty_file),
            "NO_PROXY": "127.0.0.1",
            **dict.fromkeys(("IAM_URL", "GLOBAL_SEARCH_URL", "GLOBAL_CATALOG_URL"), url),
        }

    def inject(self, request, fault, *, served=False, skip=0):
        """Answer one matching request with a status code or a call, before or after serving it."""
        self.faults.append({"request": request, "fault": fault, "served": served, "skip": skip})

    def live(self):
        return [job for job in self.jobs.values() if job["state"] not in ("Cancelled", "Failed")]

    def billed(self, instance=None):
        return sum(job["used"] for job in self.jobs.values() if instance in (None, job["instance"]))

    def usage(self, instance):
        if self.allowance is None:
            return {}
        used = self.billed(instance)
        return {
            "usage_limit_seconds": self.allowance,
            "usage_consumed_seconds": used,
            "usage_limit_reached": used >= self.allowance,
        }

    def described(self, job):
        waits = self.hold or self.usage(job["instance"]).get("usage_limit_reached")
        if job["state"] == "Queued" and not waits:
            job["used"], job["finished"] = min(self.charge, job["cost"]), now()
            job["state"] = "Completed" if self.charge <= job["cost"] else "Cancelled"
        state = {"status": job["state"]}
        if job["state"] == "Failed":
            state |= {"reason": "the fridge warmed up", "reason_code": 9999}
        elif job["state"] == "Cancelled" and job["used"] == job["cost"]:
            state |= {"reason": "RAN TOO LONG", "reason_code": 1305}
        fields = {name: job[name] for name in ("id", "backend", "tags", "created", "cost")}
        return {**fields, "program": {"id": job["program_id"]}, "state": state}

    def route(self, request, query, body, instance):
        if request.endswith("/identity/token"):
            if TOKEN.encode() not in body:
                return 400, {"errorMessage": "Provided API key could not be found."}
            claims = {"iat": int(time.time()), "exp": int(time.time()) + 3600}
            payload = base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip("=")
            return 200, {"access_token": f"e30.{payload}.c2ln"}
        if request.endswith("/resources/search"):
            items = [
                {"crn": crn, "name": name, "service_plan_unique_id": f"plan-{name}"}
                | {"tags": [], "doc": {"extensions": {"any": 1}}}
                for crn, name in self.instances.items()
            ]
            return 200, {"items": items}
        if request.startswith("GET /plan-"):
            plan = self.plan if request.endswith("-lab") else "paid"
            name = {"en": {"display_name": "open" if plan == "free" else "premium"}}
            return 200, {"overview_ui": name, "metadata": {"pricing": {"type": plan}}}
        if request == "GET /backends":
            online = {"status": {"name": "online"}, "qubits": 5, "queue_length": 0}
            return 200, {"devices": [{"name": f"ibm_{name}", **online} for name in DEVICES]}
        if match := re.fullmatch(r"GET /backends/ibm_(\w+)/(configuration|properties)", request):
            folder = files("qiskit_ibm_runtime") / "fake_provider" / "backends" / match[1]
            name = f"{'conf' if match[2] == 'configuration' else 'props'}_{match[1]}.json"
            reply = json.loads((folder / name).read_text()) | {"backend_name": f"ibm_{match[1]}"}
            if "updated_before" in query:
                self.drift(reply)
            return 200, reply
        if request.endswith("/instances/usage"):
            return 200, self.usage(instance)
        if request.endswith("/status"):
            return 200, {"state": True, "status": "active"}
        if "/sessions" in request:
            self.batches.append(request)
            return 200, {"id": "batch"}
        if request == "POST /jobs":
            job = json.loads(body) | {"id": f"job{len(self.jobs)}", "bytes": len(body)}
            job |= {"instance": instance, "created": now(), "used": 0}
            self.failing -= 1
            self.jobs[job["id"]] = job | {"state": "Failed" if self.failing >= 0 else "Queued"}
            return 200, {"id": job["id"], "backend": job["backend"]}
        visible = {
            name: job
            for name, job in self.jobs.items()
            if job["instance"] == instance and not job.get("deleted")
        }
        if request == "GET /jobs":
            tagged = [job for job in visible.values() if set(query["tags"]) <= set(job["tags"])]
            if tagged and self.lag:
                self.lag, tagged = self.lag - 1, []
            return 200, {"jobs": list(map(self.described, tagged)), "count": len(tagged)}
        if (match := re.fullmatch(r"\w+ /jobs/(\w+)/?(\w*)", request)) and match[1] in visible:
            return self.job_route(visible[match[1]], match[2])
        return 404, {"errors": [{"message": request}]}

    def job_route(self, job, part):
        is_live = job["state"] in ("Queued", "Running")
        if part == "cancel":
            if not is_live or self.stubborn:
                return 409, {}
            job["state"] = "Cancelled"
            return 204, None
        if part == "metrics":
            is_final = not (is_live or self.pending)
            usage = {"status": "complete" if is_final else "pending"}
            usage["qpu_charge_time_seconds"] = job["used"] if is_final else 0
            return 200, {"usage": usage, "timestamps": {"finished": job.get("finished")}}
        if part == "results":
            has_results = job["state"] == "Completed" and not job.get("empty")
            return (200, self.results(job)) if has_results else (204, None)
        return 200, self.described(job)

    def results(self, job):
        if "results" not in job:
            program, _ = quantum_program_from_2_0(schema.ParamsModel.model_validate(job["params"]))
            rng, items = np.random.default_rng(len(self.jobs)), []
            for item in program.items:
                bits = execute(item.circuit, item.circuit_arguments, program.shots, rng)
                bits ^= bits & (rng.random(bits.shape) < self.flip)  # a 1 is misread as 0
                registers = {
                    register.name: CompressedTensorModel.from_numpy(
                        bits[..., [item.circuit.find_bit(bit).index for bit in register]]
                    )
                    for register in item.circuit.cregs
                }
                metadata = schema.ItemMetadataModel()
                items.append(
                    schema.QuantumProgramResultItemModel(results=registers, metadata=metadata)
                )
            sent = job["params"]["quantum_program"]
            times = [datetime.fromtimestamp(seconds, UTC) for seconds in (0, self.timed or 0)]
            spans = [schema.ChunkSpan(start=times[0], stop=times[1], parts=[])]
            job["results"] = schema.QuantumProgramResultModel(
                data=items,
                metadata=schema.MetadataModel(chunk_timing=spans if self.timed else []),
                passthrough_data=sent["passthrough_data"],
                semantic_role=sent["semantic_role"],
            ).model_dump(mode="json")
        return job["results"]


def now():
    return datetime.fromtimestamp(time.time(), UTC).isoformat()


def execute(circuit, values, shots, rng):
    """Each connected component on its own: no simulator holds a whole device."""
    steps = [
        (step, [circuit.find_bit(qubit).index for qubit in step.qubits])
        for step in circuit.data
        if step.name not in ("barrier", "delay")
    ]
    graph = rx.PyGraph()
    graph.add_nodes_from(range(circuit.num_qubits))
    graph.add_edges_from_no_data([tuple(qubits) for _, qubits in steps if len(qubits) == 2])
    columns = dict(zip(circuit.parameters, values.T, strict=True))
    bits = np.zeros((len(values), shots, circuit.num_clbits), dtype=bool)
    assert shots <= 2113, "Aer's bindings would share their random numbers"
    for component in map(sorted, rx.connected_components(graph)):
        own = [(step, qubits) for step, qubits in steps if qubits[0] in component]
        written = sorted({circuit.find_bit(bit).index for step, _ in own for bit in step.clbits})
        if not written:
            continue
        part = QuantumCircuit(len(component), len(written))
        for step, qubits in own:
            operation = {"measure_2": Measure(), "reset_2": Reset()}.get(step.name, step.operation)
            clbits = [written.index(circuit.find_bit(bit).index) for bit in step.clbits]
            part.append(operation, list(map(component.index, qubits)), clbits)
        binds = {parameter: columns[parameter].tolist() for parameter in part.parameters}
        result = (
            AerSimulator(method="statevector")
            .run(
                part,
                parameter_binds=[binds] if binds else None,
                shots=shots if binds else shots * len(values),
                memory=True,
                seed_simulator=int(rng.integers(2**60)),
            )
            .result()
        )
        words = [int(word, 16) for one in result.results for word in one.data.memory]
        bits[..., written] = np.reshape(words, (-1, shots, 1)) >> np.arange(len(written)) & 1
    return bits


class Handler(BaseHTTPRequestHandler):
    def handle_request(self):
        url = urlparse(self.path)
        request = f"{self.command} {re.sub('^/experimental(/api/v1)?', '', url.path)}"
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        fault = next((f for f in self.server.faults if re.fullmatch(f["request"], request)), None)
        if fault and fault["skip"]:
            fault["skip"], fault = fault["skip"] - 1, None
        if fault is None or fault["served"]:
            instance = self.headers.get("Service-CRN")
            status, reply = self.server.route(request, parse_qs(url.query), body, instance)
        if fault is not None:
            self.server.faults.remove(fault)
            if callable(fault["fault"]):
                fault["fault"]()
                return  # without a reply, the connection drops
            status, reply = fault["fault"], {"errors": [{"message": "injected"}]}
        content = b"" if reply is None else json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = do_DELETE = handle_request

    def log_message(self, *arguments):
        pass
