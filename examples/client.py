"""Enrols a person from one capture, then asks who is in another.

pip install grpcio grpcio-tools
mkdir -p target/stubs
python -m grpc_tools.protoc -I proto --python_out=target/stubs \
    --grpc_python_out=target/stubs depthgate/v1/depthgate.proto
PYTHONPATH=target/stubs python examples/client.py SOCKET PERSON CONSENT a.png b.png

SOCKET is the path of depthgate.sock, in the daemon's data directory.
"""

import json
import sys
from pathlib import Path

import grpc
from depthgate.v1 import depthgate_pb2 as pb
from depthgate.v1.depthgate_pb2_grpc import DepthgateStub


def capture(colour: Path) -> pb.Capture:
    """NAME.png, with the NAME.depth.png and any camera.json beside it."""
    depth = colour.with_suffix(".depth.png")
    lens = colour.with_name("camera.json")
    camera = pb.CameraModel(**json.loads(lens.read_bytes())) if lens.exists() else None
    return pb.Capture(
        colour=colour.read_bytes(), depth=depth.read_bytes(), camera=camera
    )


def main(socket: str, person: str, consent: str, first: str, second: str) -> None:
    # Otherwise the socket's path is sent as the HTTP/2 authority, which is refused.
    options = [("grpc.default_authority", "localhost")]
    with grpc.insecure_channel(f"unix:{socket}", options) as channel:
        client = DepthgateStub(channel)

        enrollee = pb.Enrollee(person=person, consent=consent)
        request = pb.EnrollRequest(enrollee=enrollee, captures=[capture(Path(first))])
        # A refusal is an ordinary reply, so the outcome must be read.
        reply = client.Enroll(request)
        if reply.outcome != pb.OUTCOME_ENROLLED:
            sys.exit(f"not enrolled: {reply.message}")
        print(f"enrolled {person}")

        answer = client.Identify(pb.IdentifyRequest(capture=capture(Path(second))))
        if answer.outcome != pb.OUTCOME_MATCH:
            sys.exit(f"no match: {answer.message}")
        print(f"identified {answer.person}")


if __name__ == "__main__":
    if len(sys.argv) != 6:
        sys.exit("usage: client.py SOCKET PERSON CONSENT FIRST.png SECOND.png")
    main(*sys.argv[1:])
