import hashlib
import io
import json
import socket
import stat
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from support import vot_challenges as copies
from support.copies import command, frame_numbers, write, write_frames, write_rows, write_vot

import harness
from harness import HarnessError, UsageError
from harness.datasets.download import archives, transfer
from harness.datasets.download import sequences as downloads

DESCRIPTION = "/vot2016/main/description.json"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, wanted = self.server, self.headers["Range"]
        server.requests.append((self.path, wanted))
        fault = server.faults[self.path].pop(0) if server.faults.get(self.path) else None
        if isinstance(fault, int) or self.path not in server.files:
            return self.send_error(fault or 404)
        whole = server.files[self.path]
        start = int(wanted[6:-1]) if wanted and fault != "no ranges" else 0
        if start >= len(whole):
            return self.send_error(416)
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(whole) - 1}/{len(whole)}")
        if fault != "silent cut":
            self.send_header("Content-Length", str(len(whole) - start))
        self.end_headers()
        self.wfile.write(whole[start : start + 70_000] if fault in ("cut", "silent cut") else whole[start:])

    def log_message(self, *arguments):
        pass


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def contents(folder, top=""):
    return {top + path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A mirror with two sequences of VOT2016."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.files, server.faults, server.requests, server.entries = {}, {}, [], []
    server.url = f"http://127.0.0.1:{server.server_port}"
    server.publish = lambda: server.files.update({DESCRIPTION: json.dumps({"sequences": server.entries}).encode()})
    folder = write_vot(tmp_path / "original")
    for name, digest in [("bag", hashlib.md5), ("ball1", hashlib.sha1)]:
        frames = zipped(contents(folder / "color") | {"padding": bytes(500_000), "__MACOSX/._1.jpg": ""})
        server.files[f"/sequences/{name}.zip"] = frames
        server.files[f"/vot2016/main/{name}.zip"] = zipped({"groundtruth.txt": contents(folder)["groundtruth.txt"]})
        colour = {"url": f"../../sequences/{name}.zip", "checksum": digest(frames).hexdigest()}
        annotations = {"url": f"{name}.zip" if name == "bag" else f"{server.url}/vot2016/main/{name}.zip"}
        server.entries.append({"name": name, "fps": 25, "annotations": annotations, "channels": {"color": colour}})
    server.publish()
    monkeypatch.setenv("HARNESS_MIRROR", server.url)
    monkeypatch.setattr(transfer, "RETRY_SECONDS", (0, 0))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def present(workspace):
    return sorted(path.name for path in workspace.glob("datasets/vot2016/*"))


def test_a_run_fetches_just_what_it_needs_and_only_once(server, workspace):
    (results,) = harness.run("static", "vot2016", sequences="Bag", workers=0)
    assert results.finished() == present(workspace) == ["bag"]
    assert results.sequence("bag").fps == 25
    assert [path for path, _ in server.requests] == [DESCRIPTION, "/vot2016/main/bag.zip", "/sequences/bag.zip"]
    harness.run("ncc", "vot2016", sequences="bag", workers=0)
    command("report", "--json")
    assert len(server.requests) == 3
    folder = command("fetch", "--dataset", "vot2016").stdout.strip()
    assert present(workspace) == ["bag", "ball1"]
    assert frame_numbers("vot2016", folder, "ball1") == [1, 2, 3, 4, 5]
    assert not list(workspace.rglob("*.zip"))


def test_the_mirror_may_be_a_workspace_setting(server, workspace, monkeypatch):
    # The host too is on loopback, so that a fault here cannot reach the public host.
    monkeypatch.setattr("harness.datasets.download.sites.VotSite.host", "http://127.0.0.1:9/")
    monkeypatch.delenv("HARNESS_MIRROR")
    write(workspace / "settings.json", json.dumps({"format": 1, "mirror": server.url + "/"}))
    server.entries[0]["annotations"]["url"] = "http://127.0.0.1:9/vot2016/main/bag.zip"
    server.publish()
    harness.fetch("vot2016", sequences="bag")
    assert present(workspace) == ["bag"]


@pytest.mark.parametrize(
    "faults", [["cut"] * 6, [503, 429], ["cut", "no ranges"], ["silent cut"], ["silent cut"] * 3], ids=str
)
@pytest.mark.parametrize("has_checksum", [True, False])
def test_passing_trouble_is_overcome(server, workspace, faults, has_checksum):
    server.faults["/sequences/bag.zip"] = list(faults)
    if not has_checksum:
        del server.entries[0]["channels"]["color"]["checksum"]
        server.publish()
    assert frame_numbers("vot2016", harness.fetch("vot2016", sequences="bag"), "bag") == [1, 2, 3, 4, 5]


def test_a_half_fetched_sequence_is_not_there_and_is_resumed(server, workspace):
    server.faults["/sequences/bag.zip"] = ["cut", 503, 503]
    with pytest.raises(HarnessError, match="HTTP 503"):
        harness.fetch("vot2016")
    assert present(workspace) == []
    server.requests.clear()
    harness.fetch("vot2016")
    assert present(workspace) == ["bag", "ball1"]
    assert [start for path, start in server.requests if path == "/sequences/bag.zip"] == ["bytes=65536-"]


@pytest.mark.parametrize(
    ("content", "checksum", "message"),
    [
        (None, "", "HTTP 404"),
        (zipped({"1.jpg": ""}), "0" * 32, "checksum"),
        (b"<html>Log in</html>", "", "not a whole, plain zip"),
        (zipped({"00000001.jpg": ""}), "", "5 rows, but bag has 1 frames"),
        (zipped({"../../../escaped": ""}), "", "outside its folder"),
    ],
    ids=["404", "checksum", "page", "short", "escape"],
)
def test_a_bad_archive_is_named_and_costs_only_its_sequence(server, workspace, tmp_path, content, checksum, message):
    del server.files["/sequences/bag.zip"]
    server.files.update({"/sequences/bag.zip": content} if content else {})
    server.entries[0]["channels"]["color"]["checksum"] = checksum
    server.publish()
    with pytest.raises(HarnessError, match=f"bag: .*{message}"):
        harness.fetch("vot2016")
    assert present(workspace) == ["ball1"]
    assert not list(tmp_path.rglob("escaped"))


@pytest.mark.parametrize("name", ["../escaped", "..", "a\\b", "C:b", "", "a\nb", 7])
def test_a_description_cannot_name_a_place_outside(server, workspace, name):
    server.entries[0]["name"] = name
    server.publish()
    with pytest.raises(HarnessError, match=r"not a plain file name|no VOT description"):
        harness.fetch("vot2016")
    assert not workspace.exists()


def test_an_endless_download_is_stopped(server, monkeypatch):
    monkeypatch.setattr(downloads, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(HarnessError, match="over the limit"):
        harness.fetch("vot2016", sequences="bag")


@pytest.mark.parametrize("dataset", ["vot2016", "otb100"])
def test_with_no_network_one_message_says_what_to_do(monkeypatch, dataset):
    monkeypatch.setattr(transfer, "RETRY_SECONDS", (0,))
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HARNESS_MIRROR", f"http://me:secret@127.0.0.1:{deaf.getsockname()[1]}")
        message = command("run", "--tracker", "static", "--dataset", dataset, status=1).stderr.splitlines()[-1]
        assert "no connection" in message and "https://" in message and "--data" in message and "secret" not in message
        with pytest.raises(UsageError, match=r"Did you mean [Bb]asketball"):
            harness.fetch(dataset, sequences="basketbal")


def test_otb_is_fetched_by_video_for_all_its_versions(server, tmp_path):
    for number in (1, 2):
        write_rows(tmp_path / "Jogging" / f"groundtruth_rect.{number}.txt", [[number, 2, 3, 4]] * 307)
    write_frames(tmp_path / "Jogging" / "img", range(1, 308), "{:04d}.jpg", size=(8, 8))
    server.files["/seq/Jogging.zip"] = zipped(contents(tmp_path / "Jogging", "Jogging/"))
    folder = harness.fetch("otb2013", sequences="jogging.1,jogging.2")
    assert harness.fetch("otb100", sequences="Jogging-2") == folder
    assert harness.open_dataset("otb100", folder).names == ["Jogging-1", "Jogging-2"]
    assert server.requests == [("/seq/Jogging.zip", None)]


def test_two_fetches_at_once_download_each_archive_once(server, workspace):
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(harness.fetch, ["vot2016"] * 2))
    assert present(workspace) == ["bag", "ball1"]
    assert sum(path.endswith(".zip") for path, _ in server.requests) == 4


def test_fetch_loads_a_tracker_on_the_cpu(tmp_path):
    source = f"""
class Heavy:
    def __init__(self, device):
        open({str(tmp_path / "weights")!r}, "w").write(device)
    def init(self, image, box): ...
    def update(self, image): ...
"""
    command("fetch", "--tracker", f"{write(tmp_path / 'heavy.py', source)}:Heavy")
    assert (tmp_path / "weights").read_text() == "cpu"
    assert "--dataset NAME or --tracker SPEC" in command("fetch", status=2).stderr
    assert "has no download" in command("fetch", "--dataset", "lasot", status=2).stderr


@pytest.mark.parametrize("name", ["../up", "a/../../up", "..\\up", "C:/up", "ABSOLUTE", "link"])
def test_no_member_is_written_if_one_leads_outside(tmp_path, name):
    member = zipfile.ZipInfo(str(tmp_path / "up") if name == "ABSOLUTE" else name)
    member.external_attr = (stat.S_IFLNK if name == "link" else stat.S_IFREG) << 16
    archive = write(tmp_path / "a.zip", zipped({"fine": "", member: ".."}))
    with pytest.raises(HarnessError, match="is refused"):
        archives.unpack(archive, tmp_path / "out")
    assert list(tmp_path.iterdir()) == [archive]


def test_an_archive_is_measured_before_it_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(HarnessError, match="over the limit"):
        archives.unpack(write(tmp_path / "a.zip", zipped({"a": bytes(600), "b": bytes(600)})), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def publish(server, dataset, folders):
    """Each channel in an archive of its own, as the challenge's server has them."""
    address, entries = "/" + harness.registry.find("dataset", dataset).address, []
    for folder in sorted(folders):
        channels = {}
        for channel in filter(Path.is_dir, folder.iterdir()):
            server.files[url := f"/sequences/{folder.name}-{channel.name}.zip"] = zipped(contents(channel))
            channels[channel.name] = {"url": url, "pattern": "%08d" + next(channel.iterdir()).suffix}
        annotations = {name: content for name, content in contents(folder).items() if "/" not in name}
        server.files[url := f"/annotations/{folder.name}.zip"] = zipped(annotations)
        entries.append({"name": folder.name, "fps": 30, "annotations": {"url": url}, "channels": channels})
    server.files[address] = json.dumps({"sequences": entries}).encode()


@pytest.mark.parametrize(
    ("dataset", "write_copy", "channels"),
    [
        ("vot2020", copies.short_term, ()),
        ("vot2022-depth", partial(copies.short_term, channels=["depth"]), ("depth",)),
        ("vot2020-rgbt", partial(copies.short_term, channels=["color", "ir"]), ("infrared",)),
        ("vot2021-rgbd", partial(copies.long_term, channels=["color", "depth"]), ("depth",)),
        ("votst-val", copies.transforming, ()),
        ("vots2023", partial(copies.several_targets, length=1), ()),
    ],
)
def test_a_recent_challenge_arrives_with_every_channel_and_target(server, tmp_path, dataset, write_copy, channels):
    original = harness.open_dataset(dataset, write_copy(tmp_path / "published"))
    publish(server, dataset, original.root.iterdir())
    copy = harness.open_dataset(dataset, harness.fetch(dataset))
    assert contents(copy.root) == contents(original.root) and len(copy.names) == 2
    for name in copy.names:
        sequence, frames = copy.load(name)
        assert sequence.to_json() == original.load(name)[0].to_json()
        assert (len(sequence), tuple(copy.with_channels(sequence, frames, channels).channels)) == (30, channels)


def test_without_a_table_of_names_a_few_sequences_are_not_taken_for_all(server, tmp_path):
    folders = [copies.write_sequence(tmp_path / name, {"1": copies.discs(12)}) for name in "abcd"]
    publish(server, "vots-dev", folders)
    harness.fetch("vots-dev", sequences="a")
    assert harness.open_dataset("vots-dev", harness.fetch("vots-dev")).names == list("abcd")
    server.requests.clear()
    harness.fetch("vots-dev")
    assert not server.requests


def test_without_a_table_of_names_a_failing_server_is_not_taken_for_a_misspelling(server):
    with pytest.raises(HarnessError, match="HTTP 404"):
        harness.fetch("vot2020", sequences="agility")


def test_years_with_the_same_videos_share_a_download(server, tmp_path):
    publish(server, "votlt2019", copies.long_term(tmp_path / "published").iterdir())
    assert harness.fetch("votlt2019", sequences="low") == harness.fetch("votlt2021", sequences="low")
    assert len(server.requests) == 3


def test_a_channel_that_stops_early_costs_its_sequence(server, tmp_path, workspace):
    root = copies.long_term(tmp_path / "published", ["color", "depth"])
    (root / "high/depth/00000030.png").unlink()
    publish(server, "vot2019-rgbd", root.iterdir())
    with pytest.raises(HarnessError, match=r"high has 30 frames, but its depth ends with .*00000029.png"):
        harness.fetch("vot2019-rgbd")
    assert [path.name for path in workspace.glob("datasets/vot2019-rgbd/*")] == ["low"]


def test_a_description_with_no_known_channel_is_refused(server):
    server.entries[0]["channels"] = {"events": server.entries[0]["channels"]["color"]}
    server.publish()
    with pytest.raises(HarnessError, match="bag has none of the channels color, depth, ir"):
        harness.fetch("vot2016")
