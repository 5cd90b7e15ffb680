"""Small checkouts in each toolkit's shape. Their trackers answer with what they were given, and need no PyTorch."""

import textwrap

import cv2
import numpy as np

RED, GREEN, BLUE = 90, 60, 30

_PYSOT = {
    "core/config.py": """
        import json
        from types import SimpleNamespace

        class Configuration(SimpleNamespace):
            def merge_from_file(self, path):
                with open(path) as file:
                    vars(self.TRACK).update(json.load(file))

        cfg = Configuration(CUDA=True, TRACK=SimpleNamespace(STEP=0.0, MASK=False, MASK_THERSHOLD=0.3))
    """,
    "models/model_builder.py": """
        class ModelBuilder:
            def eval(self):
                return self
    """,
    "utils/model_load.py": """
        def load_pretrain(model, path):
            with open(path) as file:
                model.drop = float(file.read())
            return model
    """,
    "tracker/tracker_builder.py": """
        import numpy as np
        from ..core.config import cfg

        STARTS = []

        class Slider:
            def __init__(self, model):
                self.model = model
                with open("notes/gain.txt") as file:
                    self.gain = float(file.read())

            def init(self, image, box):
                assert not cfg.CUDA
                STARTS.append(box)
                self.box = box

            def track(self, image):
                x, y, w, h = self.box
                x, y = x * self.gain + cfg.TRACK.STEP, y + self.model.drop
                found = {"bbox": [x, y, w, h], "best_score": np.float32(image[0, 0, 0] + len(STARTS) / 4)}
                if cfg.TRACK.MASK:
                    found["mask"] = np.zeros(image.shape[:2])
                    found["mask"][2:6, 3:9] = 0.4
                    found["polygon"] = [x, y, x + w, y, x + w, y + h, x + 1, y + h]
                return found

        def build_tracker(model):
            return Slider(model)
    """,
}
_ENVIRONMENT = """
    import importlib

    class EnvSettings:
        network_path = ""

    def env_settings():
        return importlib.import_module(__package__ + ".local").local_env_settings()
"""
_PYTRACKING = {
    "evaluation/environment.py": _ENVIRONMENT,
    "parameter/dimp/dimp50.py": """
        from types import SimpleNamespace

        def parameters():
            net = SimpleNamespace(net_path="dimp50.pth", use_gpu=True)
            settings = {"step": 1.0, "masks": False, "vot_anno_conversion_type": "preserve_area"}
            return SimpleNamespace(use_gpu=True, net=net, **settings)
    """,
    "tracker/dimp/__init__.py": """
        import os
        from ...evaluation.environment import env_settings

        class Follower:
            def __init__(self, params):
                self.params = params

            def predicts_segmentation_mask(self):
                return self.params.masks

            def initialize_features(self):
                assert not (self.params.use_gpu or self.params.net.use_gpu)
                with open(os.path.join(env_settings().network_path, self.params.net.net_path)) as file:
                    self.drop = float(file.read())

            def initialize(self, image, info):
                return {"target_bbox": info["init_bbox"], "segmentation": info.get("init_mask")}

            def track(self, image, info):
                x, y, w, h = info["previous_output"]["target_bbox"]
                box = [x + self.params.step, y + self.drop, w, h]
                return dict(info["previous_output"], target_bbox=box, object_presence_score=float(image[0, 0, 0]))

        def get_tracker_class():
            return Follower
    """,
}
_STARK = {
    "test/evaluation/environment.py": _ENVIRONMENT,
    "test/parameter/ostrack.py": """
        import json
        from types import SimpleNamespace
        from lib.test.evaluation.environment import env_settings

        def parameters(name):
            with open(f"{env_settings().prj_dir}/experiments/ostrack/{name}.yaml") as file:
                return SimpleNamespace(steps=json.load(file), checkpoint=f"{env_settings().save_dir}/last.pth.tar")
    """,
    "test/tracker/ostrack.py": """
        class Follower:
            def __init__(self, params, dataset_name):
                self.params, self.step = params, params.steps.get(dataset_name.upper(), 0)
                with open(params.checkpoint) as file:
                    self.drop = float(file.read())

            def initialize(self, image, info):
                self.box = info["init_bbox"]

            def track(self, image, info):
                x, y, w, h = self.box
                return {"target_bbox": [x + self.step, y + self.drop, w, h]}

        def get_tracker_class():
            return Follower
    """,
}
_GOT10K = {
    "__init__.py": "from .siamfc import TrackerSiamFC",
    "ops.py": "def moved(box, step, drop):\n    return box + [step, drop, 0, 0]",
    "siamfc.py": """
        from got10k.trackers import Tracker
        from . import ops

        class TrackerSiamFC(Tracker):
            def __init__(self, net_path=None, **kwargs):
                super().__init__("Mine", True)
                self.step = kwargs.get("step", 0)
                with open(net_path) as file:
                    self.drop = float(file.read())

            def init(self, image, box):
                self.box = box

            def update(self, image):
                return ops.moved(self.box, self.step, self.drop)
    """,
}


def write_files(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(textwrap.dedent(text))
    return root


def _checkout(root, package, code, others):
    write_files(root / package, {"__init__.py": ""} | code)
    return write_files(root, others)


def pysot(root):
    """Moves the first box 2 right and 3 down. Its confidence is the first channel, plus a quarter for each start."""
    files = {"config.yaml": '{"STEP": 2.0}', "snapshot/model.pth": "3", "notes/gain.txt": "1"}
    return f"pysot:repo={_checkout(root, 'renamed', _PYSOT, files)},config=config.yaml,snapshot=snapshot/model.pth"


def pytracking(root):
    """Moves its last box 1 right and 3 down."""
    _checkout(root, "pytracking", _PYTRACKING, {"pytracking/networks/dimp50.pth": "3"})
    return f"pytracking:repo={root},name=dimp,config=dimp50"


def stark(root, config="base"):
    """Moves the first box 3 down, and on OTB 7 right."""
    _checkout(root, "lib", _STARK, {f"experiments/ostrack/{config}.yaml": '{"OTB": 7}', "output/last.pth.tar": "3"})
    return f"pytracking:repo={root},name=ostrack,config={config}"


def got10k(root):
    """Moves the first box 3 down."""
    _checkout(root, "siamfc", _GOT10K, {"model.pth": "3"})
    return f"got10k:repo={root},tracker=siamfc:TrackerSiamFC,net_path=model.pth"


def one_otb_video(root):
    """Football1, whose every box is 20,30,40,50 and whose every pixel has one colour."""
    write_files(root, {"Football1/groundtruth_rect.txt": "20,30,40,50\n" * 74})
    (frames := root / "Football1/img").mkdir()
    for number in range(1, 75):
        cv2.imwrite(str(frames / f"{number:04d}.png"), np.full((96, 96, 3), (BLUE, GREEN, RED), np.uint8))
    return root
