"""The registry entries of a Kinect's driver and of the microphone's privacy setting, in a mock `winreg`."""

from contextlib import contextmanager, nullcontext
from types import SimpleNamespace
from unittest.mock import patch

CLASSES = r"HKLM\SYSTEM\CurrentControlSet\Control\Class"
MICROPHONE = r"HKCU\SOFTWARE\Microsoft\Windows\CurrentVersion\CapabilityAccessManager\ConsentStore\microphone"


@contextmanager
def install_registry(driver_versions=("2.2.1811.10000",), microphone="Allow"):
    keys = {
        rf"{CLASSES}\{{display}}\0000": {"DriverDesc": "Display adapter", "DriverVersion": "31.0.1"},
        rf"{CLASSES}\{{display}}\Properties": {},
        MICROPHONE: {"Value": "Allow"},
        rf"{MICROPHONE}\NonPackaged": {"Value": microphone},
    }
    for index, version in enumerate(driver_versions):
        values = {"DriverDesc": "WDF KinectSensor Interface 0", "DriverVersion": version}
        keys[rf"{CLASSES}\{{kinect}}\{index:04}"] = values

    def open_key(root, path):
        if path.endswith("Properties"):  # Windows reserves these keys for the system
            raise PermissionError(path)
        if not any(key.startswith(rf"{root}\{path}") for key in keys):
            raise FileNotFoundError(path)
        return nullcontext(rf"{root}\{path}")

    def get_subkey(key, index):
        names = sorted({path[len(key) :].split("\\")[1] for path in keys if path.startswith(key + "\\")})
        if index >= len(names):
            raise OSError("No more data is available")
        return names[index]

    def get_value(key, name):
        if name not in keys.get(key, ()):
            raise FileNotFoundError(name)
        return keys[key][name], 1

    winreg = SimpleNamespace(
        HKEY_LOCAL_MACHINE="HKLM",
        HKEY_CURRENT_USER="HKCU",
        OpenKey=open_key,
        EnumKey=get_subkey,
        QueryValueEx=get_value,
    )
    with patch("kinact.sources.kinect.diagnostics.import_module", {"winreg": winreg}.__getitem__):
        yield
