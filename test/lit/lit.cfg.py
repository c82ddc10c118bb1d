"""Configures lit, which runs the `.mlir` tests. It supplies `config`."""

import os
import platform

import lit.formats

config.name = "Tilewright"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.environment["PATH"] = os.pathsep.join(
    [config.tilewright_tools_dir, config.llvm_tools_dir, os.environ["PATH"]]
)
config.available_features.add(platform.machine())
config.maxIndividualTestTime = 600
