"""The files in deploy/, against their schemas and the commands that they call. Nothing here starts Ray."""

import contextlib
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from importlib.resources import files
from pathlib import Path

import jsonschema
import kubernetes_validate
import psutil
import pytest
import typer
import yaml
from ray.autoscaler._private.kuberay.autoscaling_config import _derive_autoscaling_config_from_ray_cr
from ray.autoscaler._private.util import prepare_config, validate_config
from ray.scripts.scripts import cli as ray_command

from earwitness.services.cli import app

DEPLOY = Path(__file__).parents[1] / "deploy"
DOCKERFILE = (DEPLOY / "Dockerfile").read_text()
HADOLINT = shutil.which("hadolint", path=Path(sys.executable).parent)
COMMANDS = {"earwitness": typer.main.get_command(app), "ray": ray_command}


def load(name):
    return yaml.safe_load((DEPLOY / name).read_text())


@pytest.fixture
def kube():
    """By kind."""
    return {each["kind"]: each for each in yaml.safe_load_all((DEPLOY / "kuberay.yaml").read_text())}


def groups(kube):
    spec = kube["RayCluster"]["spec"]
    return [spec["headGroupSpec"], *spec["workerGroupSpecs"]]


def pods(kube):
    return [{"apiVersion": "v1", "kind": "Pod", **group["template"]} for group in groups(kube)]


def head(kube):
    return pods(kube)[0]["spec"]["containers"][0]


@pytest.mark.skipif(not HADOLINT, reason="hadolint is installed only on x86-64 Linux")
def test_the_dockerfile_passes_hadolint():
    def lint(text):
        return subprocess.run([HADOLINT, "-"], input=text, capture_output=True, text=True)

    assert (result := lint(DOCKERFILE)).returncode == 0, result.stdout
    assert "DL3002" in lint(DOCKERFILE + "USER root\n").stdout


def test_the_build_context_holds_what_the_dockerfile_copies():
    copied = set(re.findall(r"^COPY (?:--\S+ )*(\S+)", DOCKERFILE, re.MULTILINE))
    allowed = set(re.findall(r"^!(.+)", (DEPLOY.parent / ".dockerignore").read_text(), re.MULTILINE))
    assert copied == allowed
    assert copied and all((DEPLOY.parent / name).exists() for name in copied)


@pytest.mark.parametrize("name", ["compose.yaml", "compose.gpu.yaml"])
def test_compose_follows_its_specification(name):
    schema = json.loads((files("check_jsonschema") / "builtin_schemas/vendor/compose-spec.json").read_bytes())
    jsonschema.validate(document := load(name), schema)
    document["services"]["server"]["shm"] = "1gb"
    with pytest.raises(jsonschema.ValidationError, match="shm"):
        jsonschema.validate(document, schema)


@pytest.mark.parametrize("version", ["1.30", "1.37"])
def test_kubernetes_objects_and_pod_templates_follow_their_schemas(kube, version):
    for document in [*pods(kube), *(each for kind, each in kube.items() if kind != "RayCluster")]:
        assert kubernetes_validate.validate(document, version, strict=True) == version
        document["spec"]["misspelt"] = True
        with pytest.raises(kubernetes_validate.ValidationError, match="misspelt"):
            kubernetes_validate.validate(document, version, strict=True)


def test_rays_autoscaler_reads_the_worker_groups(kube):
    cluster = kube["RayCluster"]
    cluster["metadata"]["namespace"] = "default"
    nodes = _derive_autoscaling_config_from_ray_cr(cluster)["available_node_types"]
    offered = {
        name: (node["resources"]["CPU"], node["resources"].get("GPU", 0)) for name, node in nodes.items()
    }
    assert offered == {"headgroup": (0, 0), "cpu": (4, 0), "gpu": (4, 1)}
    del cluster["spec"]["workerGroupSpecs"][0]["maxReplicas"]
    with pytest.raises(KeyError, match="maxReplicas"):
        _derive_autoscaling_config_from_ray_cr(cluster)


def test_the_launcher_file_follows_rays_schema():
    validate_config(config := prepare_config(load("ray-cluster.yaml")))
    assert "pip" not in str(config["head_setup_commands"] + config["worker_setup_commands"])
    config["available_node_types"]["gpu"]["most_workers"] = 1
    with pytest.raises(jsonschema.ValidationError, match="most_workers"):
        validate_config(config)


def calls(script):
    """Each call of `earwitness` or `ray` in a shell script, as its words."""
    script = re.sub(r"keep-serving(?= --)", "earwitness serve", script.replace("\\\n", " "))
    return [shlex.split(call) for call in re.findall(r"(?<!\S)(?:earwitness|ray) [a-z][^;&<>|#\n]*", script)]


def unknown(call):
    """The subcommands and options of a call that its program lacks."""
    command, words = COMMANDS[call[0]], call[1:]
    while hasattr(command, "commands"):
        if (name := words.pop(0)) not in command.commands:
            return [name]
        command = command.resolve_command(command.context_class(command), [name])[1]
    options = {option for parameter in command.params for option in parameter.opts}
    return [word for word in words if word.startswith("-") and word.split("=")[0] not in options]


def test_every_command_and_option_exists(kube):
    launcher = load("ray-cluster.yaml")
    scripts = [
        shlex.join(json.loads(re.search(r"^CMD (.+)", DOCKERFILE, re.MULTILINE)[1])),
        re.search(r"^RUN (earwitness .+)", DOCKERFILE, re.MULTILINE)[1],
        head(kube)["args"][0],
        *(f"ray start --{' --'.join(group['rayStartParams'])}" for group in groups(kube)),
        *launcher["head_start_ray_commands"],
        *launcher["worker_start_ray_commands"],
        "\n".join(re.findall(r"```sh\n(.+?)```", (DEPLOY / "README.md").read_text(), re.DOTALL)),
    ]
    for script in scripts:
        assert calls(script), script
        assert [word for call in calls(script) for word in unknown(call)] == [], script


@pytest.mark.parametrize("script", ["earwitness wrong", "earwitness models wrong", "ray start --wrong=1"])
def test_an_unknown_command_or_option_is_noticed(script):
    (call,) = calls(script)
    assert unknown(call) == call[-1:]


def test_every_variable_is_one_that_earwitness_reads():
    def named(paths):
        return {name for path in paths for name in re.findall(r"EARWITNESS_[A-Z_]+", path.read_text())}

    assert named(DEPLOY.iterdir()) - named((DEPLOY.parent / "earwitness").rglob("*.py")) == set()


def test_ray_has_one_version_a_token_and_no_usage_statistics(kube):
    spec = kube["RayCluster"]["spec"]
    assert f"ARG RAY_VERSION={spec['rayVersion']}\n" in DOCKERFILE
    assert spec["authOptions"]["mode"] == load("ray-cluster.yaml")["auth_mode"] == "token"
    assert "RAY_AUTH_MODE=token" in DOCKERFILE
    assert "RAY_USAGE_STATS_ENABLED=0" in DOCKERFILE


def test_only_the_api_is_published_and_only_locally(kube):
    assert load("compose.yaml")["services"]["server"]["ports"] == ["127.0.0.1:8470:8470"]
    service = kube["Service"]["spec"]
    assert (service["type"], [port["port"] for port in service["ports"]]) == ("ClusterIP", [8470])
    policy = kube["NetworkPolicy"]["spec"]
    own = {"matchLabels": {"ray.io/cluster": kube["RayCluster"]["metadata"]["name"]}}
    assert policy["podSelector"] == own
    others = [rule for rule in policy["ingress"] if rule.get("from") != [{"podSelector": own}]]
    assert [[port["port"] for port in rule["ports"]] for rule in others] == [[8470]]
    assert not re.search("--(dashboard-)?host", str(load("ray-cluster.yaml")))


def test_pods_are_unprivileged_and_only_the_head_has_the_library(kube):
    specs = [pod["spec"] for pod in pods(kube)]
    assert ["volumes" in spec for spec in specs] == [True, False, False]
    for spec in specs:
        assert f"USER {spec['securityContext']['runAsUser']}:" in DOCKERFILE
        assert spec["securityContext"]["runAsNonRoot"]
        assert spec["containers"][0]["securityContext"]["allowPrivilegeEscalation"] is False


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Head:
    """The head pod's script, over stand-ins for `ray` and `earwitness` that note when they start and stop."""

    STAND_IN = """#!/bin/bash
        trap 'echo "${0##*/}" >> stopped; exit' TERM
        echo "$$ $*" >> "${0##*/}.starts"
        while true; do sleep 0.05; done
    """

    def __init__(self, container, folder):
        self.folder = folder
        for name in COMMANDS:
            (folder / name).write_text(self.STAND_IN)
            (folder / name).chmod(0o755)
            (folder / f"{name}.starts").touch()
        environment = {
            "PATH": os.pathsep.join([str(folder), str(DEPLOY), os.defpath]),
            "KUBERAY_GEN_RAY_START_CMD": "ray start --head --block",
            "NAMESPACE": "audio",
        }
        command = container["command"] + container["args"]
        self.shell = psutil.Popen(command, env=environment, cwd=folder, start_new_session=True)

    def started(self, name, times=1):
        """The process and the arguments of its latest start."""
        log = self.folder / f"{name}.starts"
        until(lambda: log.read_text().count("\n") >= times)
        pid, *arguments = log.read_text().splitlines()[-1].split()
        return psutil.Process(int(pid)), arguments


@pytest.fixture
def pod(kube, tmp_path):
    if sys.platform != "linux":
        pytest.skip("the scripts run in a Linux container")
    yield (running := Head(head(kube), tmp_path))
    with contextlib.suppress(ProcessLookupError):
        os.killpg(running.shell.pid, signal.SIGKILL)
    running.shell.wait(30)


def test_a_killed_server_starts_again_and_ray_stays(pod):
    ray, _ = pod.started("ray")
    server, arguments = pod.started("earwitness")
    assert arguments[0] == "serve" and "earwitness.audio.svc" in arguments
    server.kill()
    assert pod.started("earwitness", times=2)[1] == arguments
    assert ray.is_running() and pod.shell.poll() is None


def test_the_pod_ends_with_ray(pod):
    pod.started("earwitness")
    pod.started("ray")[0].kill()
    assert pod.shell.wait(30) != 0


def test_the_server_stops_before_ray(pod):
    pod.started("ray")
    pod.started("earwitness")
    pod.shell.terminate()
    pod.shell.wait(30)
    until(lambda: "ray" in (pod.folder / "stopped").read_text())
    assert (pod.folder / "stopped").read_text().split() == ["earwitness", "ray"]
