import pytest

from tests.shelves import run


@pytest.mark.parametrize(
    ("words", "address"),
    [
        (["a.wav"], None),
        (["a.wav", "--ray"], "local"),
        (["--ray", "a.wav"], "local"),
        (["--ray", "--stems", "a.wav"], "local"),
        (["--ray", "auto", "a.wav"], "auto"),
        (["a.wav", "--ray", "head:6379"], "head:6379"),
    ],
)
def test_the_address_may_be_left_out(tmp_path, monkeypatch, words, address):
    asked = []
    monkeypatch.setattr("earwitness.services.cli.analysis.run", lambda *given: asked.append(given) or 0)
    run(tmp_path, "analyze", *words)
    [(jobs, *_, ray)] = asked
    assert ([job.path.name for job in jobs], ray) == (["a.wav"], address)


def test_ray_client_is_refused_with_the_remedy(tmp_path):
    assert "HOST:6379" in run(tmp_path, "analyze", "a.wav", "--ray", "ray://127.0.0.1:10001").stderr
