import base64
import io
import json
import socket
import subprocess
from contextlib import ExitStack
from urllib.parse import urlsplit

import httpx2
import numpy as np
import pytest
import tifffile
from prometheus_client import REGISTRY

import topolink
from tests.tools import documented, free_ports, program, wait_for
from topolink import limits
from topolink.samples import SAMPLES, sample
from topolink.sources import images
from topolink.sources.images import quality
from topolink.tda.feature_distance import feature_distance, tile_distances
from topolink_viewer import analysis

LONG = "snr_db=0&target_psnr=60&max_ratio=8&rounds=32&harq=chase"


def events_of(response):
    return [json.loads(line) for line in response.iter_lines()]


def decoded(text):
    return images.load(base64.b64decode(text))


def count(metric, **labels):
    return REGISTRY.get_sample_value(f"topolink_{metric}", labels) or 0


def idle():
    services = ("viewer", "transmitter", "channel", "receiver")
    return not any(count("transfers_under_way", service=name) for name in services)


def begin_request(viewer, path, length, body=b""):
    connection = socket.create_connection(("127.0.0.1", urlsplit(viewer).port), timeout=30)
    connection.sendall(f"POST {path} HTTP/1.1\r\nHost: x\r\nContent-Length: {length}\r\n\r\n".encode() + body)
    return connection


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"ratio": "1/12", "snr_db": 0},
        {"channel": "rayleigh", "slot": 128},
        {"codec": "digital"},
        {"keep_features": 12.5},
        {"keep_features": "off"},
    ],
    ids=str,
)
def test_every_route_gives_what_the_library_gives(http, photo, options):
    options = options | {"seed": 2**64 - 1}
    expected = topolink.send(photo, **options)
    picture, report, stream = (
        http.post(f"/api/{route}", params=options, content=photo.read_bytes())
        for route in ("picture", "report", "rounds")
    )
    assert np.array_equal(images.load(picture.content), expected.image)
    assert float(picture.headers["Topolink-Psnr-Db"]) == expected.psnr_db
    assert float(picture.headers["Topolink-Feature-Distance"]) == expected.feature_distance
    assert picture.headers["Topolink-Preview"] == "false"
    assert int(picture.headers["Topolink-Channel-Uses"]) == expected.channel_uses

    started, *rounds, finished = events_of(stream)
    wanted = json.loads(json.dumps(expected.report()))
    del wanted["seconds"]
    for got in (report.json(), finished["report"]):
        assert {name: got[name] for name in wanted} == wanted
    assert started["seed"] == str(2**64 - 1)
    assert np.array_equal(decoded(started["original"]), images.load(photo))
    assert [each["record"] for each in rounds] == wanted["rounds"]
    assert np.array_equal(decoded(rounds[-1]["picture"]), expected.image)
    for each in rounds:
        assert each["psnr_db"] == quality.psnr_db(images.load(photo), decoded(each["picture"]))
        distances = tile_distances(images.load(photo), decoded(each["picture"]))
        assert each["feature_distance"] == distances.max() == distances.flat[each["worst_tile"]]
    limit = finished["report"]["settings"]["keep_features"]
    assert started["feature_limit"] == (None if limit == "off" else limit)


def test_a_reports_settings_repeat_the_transfer(http, photo):
    first = http.post("/api/report?channel=rayleigh", content=photo.read_bytes()).json()
    settings = {name: value for name, value in first["settings"].items() if value is not None}
    again = http.post("/api/report", params=settings, content=photo.read_bytes()).json()
    assert again["rounds"] == first["rounds"]
    assert again["transfer_id"] != first["transfer_id"]


def test_the_map_of_symbols_adds_up_to_the_analog_symbols(http):
    wide = images.encode(sample(height=32, width=2070))  # more tokens than the map has patches
    _, *rounds, _ = events_of(http.post("/api/rounds?ratio=1/8&seed=0", content=wide))
    assert np.sum(rounds[-1]["spent"]) == pytest.approx(
        sum(each["record"]["analog"] for each in rounds), abs=1
    )


def test_a_round_without_bits_is_marked_blank(http, photo):
    query = "ratio=1/4&rounds=1&snr_db=-30&expected_snr_db=20&seed=0"
    _, only, finished = events_of(http.post(f"/api/rounds?{query}", content=photo.read_bytes()))
    assert only["blank"]
    assert not finished["report"]["acked"]


def test_a_picture_without_an_ack_is_blank_only_if_its_bits_were_lost(http, photo):
    failure, success = (
        http.post(f"/api/picture?seed=0&{query}", content=photo.read_bytes())
        for query in ("snr_db=-30&expected_snr_db=20&rounds=1", "target_psnr=55&max_ratio=1/16")
    )
    assert (failure.status_code, success.status_code) == (502, 200)
    assert "was lost" in failure.json()["detail"]
    lost, capped = failure.headers, success.headers
    assert (lost["Topolink-Acked"], lost["Topolink-Blank"]) == ("false", "true")
    assert (capped["Topolink-Acked"], capped["Topolink-Blank"]) == ("false", "false")


def test_a_coarse_picture_after_failed_bits_is_marked_as_a_preview(http):
    body = images.encode(sample(height=192, width=288))
    query = "seed=0&ratio=1/8&rounds=1&expected_snr_db=10&margin_db=1"
    for change, preview in (("snr_db=5", True), ("snr_db=10", False), ("snr_db=5&codec=digital", False)):
        _, only, finished = events_of(http.post(f"/api/rounds?{query}&{change}", content=body))
        header = http.post(f"/api/picture?{query}&{change}", content=body).headers["Topolink-Preview"]
        assert only["preview"] == finished["report"]["preview"] == json.loads(header) == preview


def test_the_error_map_is_the_rms_error_where_it_lies():
    original = np.zeros((10, 2048, 3), np.uint8)
    received = original.copy()
    received[:, :1024], received[:, 2046:] = 255, (3, 0, 0)
    errors = analysis.error_map(original, received)
    assert errors.shape == (5, 1024)
    assert errors[0, [0, 600, 1023]].tolist() == [255, 0, 2]


def test_a_tile_shows_the_spots_of_the_channel_that_differs_most(http):
    tiles = np.full((2, 20, 9, 3), 100, np.uint8)
    tiles[:, 2, 2], tiles[:, 5, 5], tiles[0, 15, 5, 1] = 10, 250, 180
    found = http.post("/api/tile?width=9", content=tiles.tobytes()).json()
    assert (found["channel"], found["distance"]) == ("green", 40) == ("green", feature_distance(*tiles))
    assert found["original"] == {"dark": [[10, 250]], "bright": [[180, 100], [250, 10]]}
    assert found["received"] == {"dark": [[10, 250]], "bright": [[250, 10]]}


@pytest.mark.parametrize(
    ("width", "size", "status", "cause"),
    [
        (32, 0, 422, "empty"),
        (32, 100, 422, "two RGB tiles"),
        (1, 6 * 33, 422, "at most 32 high"),
        (0, 6, 422, "width"),
        (32, 6145, 413, "6,144 bytes"),
    ],
)
def test_what_is_not_two_tiles_is_refused(http, width, size, status, cause):
    response = http.post(f"/api/tile?width={width}", content=bytes(size))
    assert response.status_code == status
    assert cause in response.json()["detail"]


@pytest.mark.parametrize("size", [(1, 1), (1, 700), (300, 1)])
def test_thin_pictures_can_be_watched(http, size):
    body = images.encode(np.full((*size, 3), 128, np.uint8))
    *_, last, finished = events_of(http.post("/api/rounds?seed=0", content=body))
    assert finished["event"] == "finished"
    assert not last["blank"]


@pytest.mark.parametrize(
    ("query", "body", "cause"),
    [
        ("", b"", "empty"),
        ("", b"no image", "not an image"),
        ("snr_db=nan", None, "snr_db must be a number"),
        ("snr_db=loud", None, "snr_db"),
        ("snr=3", None, "snr: Extra"),
        ("ratio=1/16&target_psnr=30", None, "not both"),
        ("keep_features=all", None, "keep_features must be off or a number"),
        ("codec=gif", None, "codec must be one of"),
        ("codec=simplicial", None, "not a Complex"),
        ("detector=oracle", None, "in process only"),
    ],
)
@pytest.mark.parametrize("route", ["picture", "rounds"])
def test_bad_input_gets_one_sentence(http, photo, route, query, body, cause):
    response = http.post(f"/api/{route}?{query}", content=photo.read_bytes() if body is None else body)
    assert response.status_code == 422
    assert cause in response.json()["detail"]


def test_a_failure_after_the_start_ends_the_stream_with_its_cause(http, photo):
    last = events_of(http.post("/api/rounds?ratio=0.0001", content=photo.read_bytes()))[-1]
    assert last["event"] == "failed"
    assert "too small for the header" in last["detail"]


def test_a_form_is_told_how_to_upload(http, photo):
    response = http.post("/api/picture", files={"image": photo.read_bytes()})
    assert response.status_code == 415
    assert "--data-binary" in response.json()["detail"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "192.168.1.5:8000", "Origin": "http://192.168.1.5:8001"}, 403),
        ({"Host": "other.example", "Origin": "http://other.example", "Sec-Fetch-Site": "same-origin"}, 403),
        ({"Host": "other.example", "X-Forwarded-Host": "localhost"}, 403),
        ({"Host": "127.0.0.1.other.example"}, 403),
        ({"Host": "192.168.1.5:8000", "Origin": "http://192.168.1.5:8000"}, 200),  # a phone
        ({"Host": "laptop.local:8000", "Origin": "http://laptop.local:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "viewer:8000", "Origin": "https://lab.example", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Origin": "http://lab.example", "X-Forwarded-Host": "lab.example"}, 200),
        ({"Origin": "http://lab.example", "X-Requested-With": "topolink"}, 200),
    ],
    ids=str,
)
def test_other_sites_are_refused_but_a_phone_and_a_proxy_are_not(http, headers, status):
    body = images.encode(sample(height=16, width=16))
    assert http.post("/api/report", content=body, headers=headers).status_code == status


def test_a_public_name_is_answered_once_it_is_listed_or_there_is_a_token(http, start_viewer, monkeypatch):
    name = {"Host": "Lab.example:443", "Sec-Fetch-Site": "cross-site"}  # a link that somebody follows
    assert "TOPOLINK_VIEWER_HOSTS" in http.get("/", headers=name).json()["detail"]
    monkeypatch.setenv("TOPOLINK_VIEWER_HOSTS", "one.example, lab.example")
    assert httpx2.get(start_viewer("unused:1"), headers=name, trust_env=False).status_code == 200
    monkeypatch.setenv("TOPOLINK_TOKEN", "secret")
    assert [http.get("/", headers=name, auth=("", word)).status_code for word in ("", "secret")] == [401, 200]


def test_a_deep_picture_keeps_its_values_over_http(http):
    values = sample(height=32, width=48)[..., 0] / np.float32(255)
    body, expected = images.encode(values, "TIFF"), topolink.send(values, seed=0)
    assert "format=tiff" in http.post("/api/picture", content=body).json()["detail"]
    picture = http.post("/api/picture?seed=0&format=tiff", content=body)
    *_, last, finished = events_of(http.post("/api/rounds?seed=0", content=body))
    for file in (picture.content, base64.b64decode(finished["file"])):
        assert np.array_equal(tifffile.imread(io.BytesIO(file)), expected.values)
    assert float(picture.headers["Topolink-Psnr-Db"]) == last["psnr_db"] == expected.psnr_db


def test_a_stream_that_nobody_reads_gives_its_seat_back(viewer, monkeypatch):
    monkeypatch.setattr(limits, "STALL_S", 2)
    wait_for(idle)
    body = images.encode(np.random.default_rng(0).integers(0, 256, (1600, 1600, 3), np.uint8))
    with begin_request(viewer, "/api/rounds?ratio=1/48", len(body), body):
        wait_for(lambda: not idle())
        assert wait_for(idle)


def test_a_picture_beyond_the_memory_is_refused_in_words(http, monkeypatch):
    monkeypatch.setenv("TOPOLINK_MEMORY", "512m")
    response = http.post("/api/report", content=images.encode(np.zeros((4000, 4000), np.uint8)))
    assert response.status_code == 429
    assert "in the viewer, which may have 0.50 GB" in response.json()["detail"]


def test_a_transmitter_that_is_down_is_named(start_viewer, photo):
    address = f"127.0.0.1:{free_ports()}"
    response = httpx2.post(f"{start_viewer(address)}/api/rounds", content=photo.read_bytes(), trust_env=False)
    assert response.status_code == 503
    assert f"the transmitter at {address} is down" in response.json()["detail"]


def test_an_upload_that_is_too_large_is_refused_before_it_is_sent(viewer):
    with begin_request(viewer, "/api/report", limits.MAX_UPLOAD_BYTES + 1) as connection:
        assert b" 413 " in connection.recv(100)


def test_an_upload_of_unstated_length_is_cut_off(http, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UPLOAD_BYTES", 1000)
    assert http.post("/api/report", content=iter([bytes(600)] * 2)).status_code == 413


def test_seats_run_out_and_stalled_uploads_give_theirs_back(viewer, http, photo, monkeypatch):
    monkeypatch.setattr(limits, "STALL_S", 1.5)
    wait_for(idle)
    with ExitStack() as stack:
        held = [
            stack.enter_context(begin_request(viewer, "/api/report", 9)) for _ in range(limits.MAX_TRANSFERS)
        ]
        wait_for(lambda: count("transfers_under_way", service="viewer") == limits.MAX_TRANSFERS)
        assert http.post("/api/report", content=b"x").status_code == 429
        assert all(b" 408 " in connection.recv(100) for connection in held)
    assert http.post("/api/report", content=photo.read_bytes()).status_code == 200


@pytest.mark.parametrize("route", ["picture", "rounds"])
def test_hanging_up_stops_the_work_of_every_service(viewer, route):
    wait_for(idle)
    body, finished = (
        images.encode(sample()),
        count("transfers_total", service="transmitter", outcome="finished"),
    )
    with begin_request(viewer, f"/api/{route}?{LONG}", len(body), body):
        wait_for(lambda: count("transfers_under_way", service="receiver"))
    wait_for(idle)
    assert count("transfers_total", service="transmitter", outcome="finished") == finished


@pytest.mark.parametrize("name", SAMPLES)
def test_samples_are_the_generated_pictures(http, name):
    assert np.array_equal(images.load(http.get(f"/api/samples/{name}").content), sample(name))


def test_openapi_describes_every_option(http):
    operation = http.get("/openapi.json").json()["paths"]["/api/picture"]["post"]
    described = {each["name"] for each in operation["parameters"] if each["description"]}
    assert described >= {"snr_db", "channel", "ratio", "target_psnr", "codec", "detector", "harq", "seed"}
    assert "application/octet-stream" in operation["requestBody"]["content"]


def test_the_documented_curl_call_works(viewer, photo):
    program("curl")
    command = documented("viewer.md", "sh", "/api/picture").replace("http://127.0.0.1:8000", viewer)
    subprocess.run(command.replace("photo.jpg", photo.name), shell=True, cwd=photo.parent, check=True)
    assert quality.psnr_db(images.load(photo), images.load(photo.with_name("received.png"))) > 30
