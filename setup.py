"""All is in setup.cfg, but for the choice among OpenCV's builds.

They write the same `cv2` folder, so a second one would overwrite the user's, with its windows and contrib modules.
"""

import site
import sys
from importlib.metadata import distributions

from setuptools import setup
from setuptools.config.setupcfg import read_configuration

HEADLESS = "opencv-python-headless"
OTHER_BUILDS = ["opencv-contrib-python", "opencv-contrib-python-headless", "opencv-python"]

# Named outright, since pip takes them off `sys.path` while it builds.
folders = site.getsitepackages() + ([site.getusersitepackages()] if sys.prefix == sys.base_prefix else [])
build = next((name for name in OTHER_BUILDS if any(distributions(name=name, path=folders))), HEADLESS)
requirements = read_configuration("setup.cfg")["options"]["install_requires"]
setup(install_requires=[requirement.replace(HEADLESS, build) for requirement in requirements])
