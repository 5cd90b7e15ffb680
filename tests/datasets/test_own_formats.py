"""Ground truth as annotation tools write it."""

import json
import math
import re
from types import ModuleType

import numpy as np
import pytest
from support import REPOSITORY
from support.copies import BOXES, HEIGHT, WIDTH, command, write, write_frames, write_rows, write_video

import harness
from harness import HarnessError, open_dataset, registry
from harness.formats.documents import MAX_DEPTH, MAX_DOCUMENT_BYTES

ROWS = BOXES.astype(int).tolist()
ABSENT, UNANNOTATED = [math.nan] * 4, [0]


def lines(template, first=1, frames=range(5)):
    return "".join(filled(template, frame, first) + "\n" for frame in frames)


def filled(template, frame, first=1):
    x, y, w, h = ROWS[frame]
    fractions = f"{(x + w / 2) / WIDTH} {(y + h / 2) / HEIGHT} {w / WIDTH} {h / HEIGHT}"
    return template.format(n=frame + first, box=f"{x},{y},{w},{h}", x=x, y=y, r=x + w, b=y + h, yolo=fractions)


def cvat_box(frame, x, more=""):
    return f'<box frame="{frame}" xtl="{x}" ytl="12" xbr="{x + 20}" ybr="28" {more}/>'


def cvat(*tracks, start=0, stop=4, step=1):
    meta = f"<start_frame>{start}</start_frame><stop_frame>{stop}</stop_frame><frame_filter>step={step}</frame_filter>"
    body = "".join(f'<track id="{number}" label="cat">{track}</track>' for number, track in enumerate(tracks))
    return f'<?xml version="1.0"?><annotations><meta><task>{meta}</task></meta>{body}</annotations>'


def keyframe(frame, x, **more):
    sides = {"y": 1200 / HEIGHT, "width": 2000 / WIDTH, "height": 1600 / HEIGHT}
    return {"frame": frame, "enabled": True, "x": 100 * x / WIDTH} | sides | more


def task(*tracks, video="a", count=5):
    result = [{"type": "videorectangle", "value": {"framesCount": count, "sequence": keys}} for keys in tracks]
    return {"data": {"video": f"/data/upload/1/0f3a9c1e-{video}.mp4"}, "annotations": [{"result": result}]}


def truths(root, files, frames=range(1, 6), **settings):
    """`frames` are the images' numbers, or a video's length."""
    for name, text in files.items():
        write(root / "a" / name, text if isinstance(text, str) else json.dumps(text))
    write(root / "harness.json", json.dumps(settings))
    if isinstance(frames, int):
        write_video(root / "a" / "take.mp4", frames)
    else:
        write_frames(root / "a", frames, "{:04d}.png")
    copy = open_dataset("folder", root)
    return {name: (copy.load(name)[0] if frames else copy.annotations(name)).truth.rows() for name in copy.names}


def check(found, **expected):
    assert [name.replace("-", "_") for name in found] == list(expected)
    for rows, wanted in zip(found.values(), expected.values(), strict=True):
        for row, other in zip(rows, wanted, strict=True):
            assert row == pytest.approx(other, nan_ok=True)


def per_frame(name, template, frames=range(5)):
    return {name.format(frame + 1): filled(template, frame) for frame in frames}


LABELME = '{{"shapes": [{{"label": "cat", "shape_type": "rectangle", "points": [[{r}, {y}], [{x}, {b}]]}}]}}'
VOC = "<xmin>{x}</xmin><ymin>{y}</ymin><xmax>{r}</xmax><ymax>{b}</ymax>"
VOC = f"<annotation><object><name>cat</name><bndbox>{VOC}</bndbox></object></annotation>"
CVAT_IMAGE = '<image name="img/{n:04d}.png"><box label="cat" xtl="{x}" ytl="{y}" xbr="{r}" ybr="{b}"/></image>'
ENDS = [keyframe(1, 10), keyframe(5, 14)]
SAME = {
    "cvat keyframes": {"annotations.xml": cvat(cvat_box(0, 10) + cvat_box(4, 14)), "notes.txt": "Windy."},
    "cvat shapes": {
        "x.xml": cvat(*(cvat_box(n, 10 + n) + cvat_box(n + 1, 10 + n, 'outside="1"') * (n < 4) for n in range(5)))
    },
    "cvat images": {"annotations.xml": f"<annotations>{lines(CVAT_IMAGE)}</annotations>"},
    "label studio": {"project-1.json": [task(ENDS)], "camera.json": {"fps": 25}},
    "label studio, min": {"export.json": [{"video": "a.mp4", "box": [{"sequence": ENDS}]}]},
    "anti-uav": {"IR_label.json": {"exist": [1] * 5, "gt_rect": ROWS}},
    "mot": {"gt/gt.txt": lines("{n},1,{box},1,1,0.5") + "2,9,1,1,5,5,0,7,1\n", "gt/labels.txt": "cat"},
    "mot 15": {"gt.txt": lines("{n},3,{box},1,-1,-1,-1")},
    "mot, eight columns": {"gt.txt": lines("{n},1,{box},1,1")},
    "mot's header": {
        "gt.txt": "frame,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n" + lines("{n},1,{box},1,-1,-1,-1")
    },
    "darklabel 1": {"gt.txt": lines("{n},1,0,{x},{y},{r},{b},black cat", first=0)},
    "darklabel 2": {"gt.txt": lines("{n},cat,0,{box}", first=0)},
    "darklabel 2, images": {"gt.txt": lines("{n:04d}.png,cat,0,{box}")},
    "matlab": {"gt.csv": "Time,cat_1,cat_2,cat_3,cat_4\n" + lines("0.{n} sec,{box}")},
    "matlab, more columns": {"gt.csv": "cat_1,cat_2,cat_3,cat_4,Time,note\n" + lines("{box},0.{n}\xa0sec,in view")},
    "a frame column with no numbers": {"gt.csv": "x,y,w,h,frame\n" + lines("{box},n/a")},
    "file names": {
        "list.csv": "filename,width,height,class,xmin,ymin,xmax,ymax,score\n"
        + lines("C:\\my clips\\{n:04d}.png,64,48,black cat,{x},{y},{r},{b},1", frames=[3, 0, 1, 4, 2])
    },
    "frames counted otherwise": {"gt.csv": "id,frame,x,y,w,h\n" + lines("{n},{n},{box}", first=100)},
    "yolo": per_frame("labels/{:04d}.txt", "0 {yolo}") | {"classes.txt": "cat"},
    "yolo, beside the frames": per_frame("{:04d}.txt", "0 {yolo} 0.9") | {"classes.txt": "cat"},
    "yolo, other names": per_frame("labels/take_{}.txt", "0 {yolo} 7"),
    "labelme": per_frame("{:04d}.json", LABELME),
    "voc": per_frame("Annotations/{:04d}.xml", VOC),
}


@pytest.mark.parametrize("frames", [range(1, 6), 5], ids=["images", "video"])
@pytest.mark.parametrize("files", SAME.values(), ids=SAME)
def test_each_format_gives_the_same_boxes(tmp_path, files, frames):
    check(truths(tmp_path, files, frames), a=ROWS)


@pytest.mark.parametrize("case", ["cvat keyframes", "anti-uav", "mot", "darklabel 2", "matlab", "file names"])
def test_annotations_need_no_frames(tmp_path, case):
    check(truths(tmp_path, {name.replace("list", "gt"): text for name, text in SAME[case].items()}, []), a=ROWS)


@pytest.mark.parametrize(
    "files",
    [
        {"gt.txt": lines("{n},1,{box},1,1,1") + lines("{n},2,{box},1,1,1", frames=[2, 3])},
        {"gt.txt": lines("{n},1,{box}") + lines("{n},2,{box}", frames=[2, 3])},
        {"gt.csv": "frame,track_id,x,y,w,h\n" + lines("{n},1,{box}") + lines("{n},2,{box}", frames=[2, 3])},
        {"x.json": [task(ENDS, [keyframe(3, 12), keyframe(4, 13, enabled=False)])]},
        per_frame("{:04d}.txt", "0 {yolo} 1") | per_frame("{:04d}.txt", "0 {yolo} 1\n0 {yolo} 2", [2, 3]),
    ],
)
def test_each_track_is_a_sequence(tmp_path, files):
    check(truths(tmp_path, files), a_1=ROWS, a_2=[ABSENT, ABSENT, *ROWS[2:4], ABSENT])


def test_cvat_moves_towards_an_outside_keyframe_and_holds_the_last(tmp_path):
    track = cvat_box(0, 10) + cvat_box(2, 12, 'outside="1"') + cvat_box(3, 13)
    check(truths(tmp_path, {"x.xml": cvat(track)}), a=[*ROWS[:2], ABSENT, ROWS[3], ROWS[3]])


@pytest.mark.parametrize("frames", [7, range(1, 8), [2, 4, 6], [1, 2, 3]])
def test_cvat_with_a_start_and_a_step(tmp_path, frames):
    found = truths(tmp_path, {"x.xml": cvat(cvat_box(2, 10) + cvat_box(6, 12), start=2, stop=6, step=2)}, frames)
    whole = [UNANNOTATED, UNANNOTATED, ROWS[0], UNANNOTATED, ROWS[1], UNANNOTATED, ROWS[2]]
    check(found, a=ROWS[:3] if isinstance(frames, list) else whole)


def test_boxes_turn_about_their_tools_pivot_and_the_short_way(tmp_path):
    track = cvat_box(0, 10, 'rotation="270"') + cvat_box(4, 10, 'rotation="90"')
    assert truths(tmp_path / "1", {"x.xml": cvat(track)})["a"][4] == pytest.approx([28, 10, 28, 30, 12, 30, 12, 10])
    keys = [keyframe(1, 20, rotation=-90), keyframe(3, 20, rotation=90), keyframe(5, 20, rotation=-270)]
    assert truths(tmp_path / "2", {"x.json": task(keys)})["a"][3] == pytest.approx([20, 12, 20, 32, 4, 32, 4, 12])


def test_one_export_may_hold_several_videos(tmp_path):
    write(tmp_path / "project-1.json", json.dumps([task(ENDS, video="cat"), task([keyframe(1, 30)], video="dog")]))
    for name in ("cat", "dog"):
        write_video(tmp_path / f"{name}.mp4", 5)
    copy = open_dataset("folder", tmp_path)
    check({name: copy.load(name)[0].truth.rows() for name in copy.names}, cat=ROWS, dog=[[30, 12, 20, 16]] * 5)


def test_an_empty_file_is_an_absence_and_a_missing_one_is_no_annotation(tmp_path):
    files = per_frame("labels/{:04d}.txt", "0 {yolo}", [0, 1, 4]) | {"labels/0003.txt": ""}
    check(truths(tmp_path, files), a=[*ROWS[:2], ABSENT, UNANNOTATED, ROWS[4]])


def test_frame_numbers_that_may_count_from_0_or_1(tmp_path):
    files = {"gt.csv": "frame,x,y,w,h\n" + lines("{n},{box}", frames=[0, 2])}
    rows = [ROWS[0], UNANNOTATED, ROWS[2], UNANNOTATED, UNANNOTATED]
    check(truths(tmp_path / "named", files), a=rows)
    with pytest.raises(HarnessError, match=r"from 0 or from 1.*first_frame"):
        truths(tmp_path / "video", files, 5)
    check(truths(tmp_path / "video", files, 5, first_frame=1), a=rows)
    check(truths(tmp_path / "video", files, 5, first_frame=0), a=[UNANNOTATED, *rows[:4]])


def test_corners_or_sizes_are_named_and_can_be_chosen(tmp_path, caplog):
    truths(tmp_path / "1", SAME["darklabel 1"])
    assert "may also be x,y,w,h" in caplog.text
    assert truths(tmp_path / "1", {}, boxes="x,y,w,h")["a"][0] == [10, 12, 30, 28]
    files = {"gt.csv": lines("{n:04d}.png,{x},{y},{r},{b},cat")}
    with pytest.raises(HarnessError, match=r"may be corners.*header"):
        truths(tmp_path / "2", files)
    check(truths(tmp_path / "2", files, boxes="x1,y1,x2,y2"), a=ROWS)


def test_triangles_stay_triangles(tmp_path):
    assert truths(tmp_path, {"gt.txt": lines("{x},12,{r}.0,12,{x},28")})["a"][0] == [10, 12, 30, 12, 10, 28]


LAUGHS = '<!DOCTYPE a [<!ENTITY a "ha"><!ENTITY b "&a;&a;">]><annotations>&b;</annotations>'
REFUSED = {
    "six numbers": ({"gt.txt": lines("{n},1,{box}", first=31)}, "or a triangle.*header"),
    "first box": ({"gt.txt": "10,12,20,16"}, "harness track"),
    "past the end": ({"gt.txt": lines("{n},1,{box},1,1,1", first=3, frames=[0, 4])}, "frames 3 to 7, but there are 5"),
    "frame rate": ({"x.json": task(ENDS, count=12)}, "12 frames, but there are 5.*frameRate"),
    "two annotators": ({"x.json": {"annotations": task(ENDS)["annotations"] * 2}}, "2 annotations"),
    "short": ({"x.json": {"gt_rect": ROWS[:4]}}, "4 frames, but there are 5"),
    "no ids": (per_frame("{:04d}.txt", "0 {yolo}\n0 {yolo}"), r"0001\.txt.*two shapes.*0005\.txt"),
    "other image": (per_frame("{:04d}.json", LABELME, [0]) | {"0009.json": '{"shapes": []}'}, "0009, which is none"),
    "bad cell": ({"gt.csv": "frame,label,x,y,w,h\n1,a cat,1,2,3,4\n3,a cat,1,?,3,4"}, r"line 3: '\?' is not a number"),
    "unknown": ({"x.json": {"images": []}}, "x.json holds no boxes in a known format"),
    "no corner": ({"x.xml": cvat('<box frame="0"/>')}, "CVAT for video.*lacks 'xtl'"),
    "far": ({"x.xml": cvat(cvat_box(0, 10**7))}, "over the limit"),
    "cut off": ({"x.xml": cvat(cvat_box(0, 10))[:-9]}, "not valid XML"),
    "entities": ({"x.xml": LAUGHS}, "entities"),
    "deep xml": ({"x.xml": "<a>" * 100_000}, f"{MAX_DEPTH} levels"),
    "deep json": ({"x.json": "[" * (MAX_DEPTH + 1) + "]" * (MAX_DEPTH + 1)}, f"{MAX_DEPTH} levels"),
    "bottomless json": ({"x.json": "[" * 1_000_000}, f"{MAX_DEPTH} levels"),
}


@pytest.mark.parametrize(("files", "message"), REFUSED.values(), ids=REFUSED)
def test_what_cannot_be_read_is_named(tmp_path, files, message):
    with pytest.raises(HarnessError, match=message):
        truths(tmp_path, files)


@pytest.mark.parametrize("name", ["x.xml", "x.json"])
def test_a_large_document_is_refused_unread(tmp_path, name):
    with write(tmp_path / "a" / name, "").open("wb") as file:
        file.truncate(MAX_DOCUMENT_BYTES + 1)
    with pytest.raises(HarnessError, match="limit of 128 MB"):
        truths(tmp_path, {})


def test_the_manuals_plugin_adds_a_format(tmp_path):
    page, plugin = (REPOSITORY / "docs" / "annotation-tools.md").read_text(encoding="utf-8"), ModuleType("plugin")
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], vars(plugin))
    sightings = [{"frame": frame, "id": 1, "box": box} for frame, box in enumerate(ROWS)]
    registry.plugin_manager().register(plugin)
    try:
        check(truths(tmp_path, {"x.json": {"sightings": sightings}}), a=ROWS)
    finally:
        registry.plugin_manager().unregister(plugin)


@pytest.mark.parametrize("protocol", ["ope", "sre", "reset", "longterm"])
def test_a_target_that_enters_late_scores_as_if_the_video_began_there(tmp_path, protocol):
    scores = []
    for late in (0, 2):
        data, workspace = tmp_path / f"data{late}", tmp_path / f"workspace{late}"
        write_rows(data / "a" / "gt.txt", np.vstack([np.full((late, 4), np.nan), BOXES]))
        write_frames(data / "a", range(5 + late))
        (results,) = harness.run("static", "folder", data=data, protocol=protocol, workers=0, workspace=workspace)
        assert results.read("a")[0].regions.rows()[:late] == [UNANNOTATED] * late
        (row,) = json.loads(command("report", "--json", "--workspace", workspace).stdout)
        scores.append(row["metrics"][{"reset": "failures", "longterm": "tracking_recall"}.get(protocol, "success")])
    assert scores[0] == pytest.approx(scores[1])
