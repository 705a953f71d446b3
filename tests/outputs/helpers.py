"""Hand-built readings, a skeleton with known joint angles, and an OSC receiver."""

import socket

import numpy as np
from pythonosc.osc_message import OscMessage

from kinact.events import Control, GesturePhase, GestureUpdate, Origin, Reading
from kinact.skeleton import FIFTEEN_JOINTS, TRACKED, Frame
from kinact.utils.clock import Clock

TIMEOUT_SECONDS = 20
MAX_BODY_ID = 2**64 - 1
MARKUP_LABEL = '<img src=x onerror="document.title=1">'
LABELS = ("duck", "kick")


class SteppedClock(Clock):
    """A clock on which waiting takes no real time."""

    time = 0.0

    def now(self):
        return self.time

    def wait(self, changed, seconds):
        self.time += seconds


def compute_direction(flexion=0.0, abduction=0.0):
    """Return the unit vector that is so many degrees forward (-z), then rightward, of straight down."""
    flexion, abduction = np.radians([flexion, abduction])
    return np.array(
        [np.sin(abduction), -np.cos(abduction) * np.cos(flexion), -np.cos(abduction) * np.sin(flexion)]
    )


def build_pose(**directions):
    """Return a standing body in FIFTEEN_JOINTS; `directions` overrides segments such as `forearm_left`."""
    down = compute_direction()
    up = directions.get("trunk", -down)
    right = np.cross(up, [0, 0, 1]) / np.linalg.norm(np.cross(up, [0, 0, 1]))
    joints = {"SpineMid": 0.25 * up, "Neck": 0.5 * up, "Head": 0.7 * up}
    for side, sign in (("Left", -1), ("Right", 1)):
        for names, segments, position, length in (
            (("Shoulder", "Elbow", "Wrist"), ("arm", "forearm"), 0.5 * up + 0.18 * sign * right, 0.28),
            (("Hip", "Knee", "Ankle"), ("thigh", "shin"), np.array([0.1 * sign, 0, 0]), 0.42),
        ):
            upper = directions.get(f"{segments[0]}_{side.lower()}", down)
            lower = directions.get(f"{segments[1]}_{side.lower()}", upper)
            chain = (position, position + length * upper, position + length * (upper + lower))
            joints |= {name + side: point for name, point in zip(names, chain, strict=True)}
    return np.array([joints[name] for name in FIFTEEN_JOINTS.joints]) + np.array([0, 0, 2.5])


STANDING_POSE = build_pose()


def build_frame(time=0.0, bodies=(1,), pose=STANDING_POSE, hand_states=None):
    positions = np.tile(pose, (len(bodies), 1, 1))
    return Frame(time, FIFTEEN_JOINTS, bodies, positions, np.full(positions.shape[:2], TRACKED), hand_states)


def build_reading(frame=None, *, events=(), updates=(), **fields):
    frame = frame or build_frame()
    defaults = {
        "origin": Origin("demo"),
        "labels": LABELS,
        "confidences": {},
        "elapsed": frame.time,
        "is_discontinuity": False,
        "control": Control(frozenset(frame.bodies), next(iter(frame.bodies), None)),
    }
    return Reading(frame=frame, events=tuple(events), updates=tuple(updates), **defaults | fields)


def build_update(phase, label="duck", body=1, time=0.0, start=0.0, **fields):
    return GestureUpdate(body, label, GesturePhase(phase), time, start, **fields)


class Receiver:
    """An OSC receiver on a free loopback port."""

    def __enter__(self):
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 20)
        self.socket.bind(("127.0.0.1", 0))
        self.socket.settimeout(TIMEOUT_SECONDS)
        self.port = self.socket.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"
        return self

    def __exit__(self, *exception):
        self.socket.close()

    def receive_message(self, prefix=""):
        """Return the address and arguments of the next message whose address starts with `prefix`."""
        while not (message := OscMessage(self.socket.recv(65536))).address.startswith(prefix):
            pass
        return message.address, *message.params

    def receive_all(self):
        """Return every message that has been sent so far."""
        self.socket.sendto(b"/sentinel\0\0\0,\0\0\0", self.socket.getsockname())
        return list(iter(self.receive_message, ("/sentinel",)))
