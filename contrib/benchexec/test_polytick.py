"""Runs BenchExec itself with the module. Start it in the root, with polytick on the PATH."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from benchexec.tools.template import BaseTool2
from benchexec.util import ProcessExitCode

from contrib.benchexec.polytick import Tool


def run_module(*arguments: str) -> str:
    done = subprocess.run([sys.executable, "-m", *arguments], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def status(options: list[str], model: str) -> str:
    limits = BaseTool2.ResourceLimits(memory=2_000_000_000, cpu_cores=1)
    command = Tool().cmdline("polytick", options, BaseTool2.Task.with_files([model]), limits)
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    output = BaseTool2.RunOutput(done.stdout.splitlines(keepends=True))
    exit_code = ProcessExitCode.create(value=done.returncode)
    return Tool().determine_result(BaseTool2.Run(command, exit_code, output, None))


class ToolInfo(unittest.TestCase):
    def test_benchexec_accepts_the_module(self) -> None:
        output = run_module("benchexec.test_tool_info", "contrib.benchexec.polytick", "--no-container")
        self.assertRegex(output, r"Version: .\d+\.\d+\.\d+")
        self.assertNotIn("Traceback", output)

    def test_the_example_gives_each_verdict(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            options = ["--no-container", "--no-compress-results", "--outputpath", f"{folder}/"]
            run_module("benchexec.benchexec", "contrib/benchexec/example.xml", *options)
            runs = ElementTree.parse(next(Path(folder).glob("*.results.check.xml"))).findall("run")
        rows = [{column.get("title"): column.get("value", "") for column in run} for run in runs]
        self.assertEqual([row["status"] for row in rows], ["true", "unknown", "false"])
        self.assertTrue(all(int(row["states"]) > 0 for row in rows))

    def test_limits_yield_to_options(self) -> None:
        self.assertEqual(status(["prove", "--threads=2", "--json"], "datasets/tas-lock.cafe"), "true")

    def test_refused_input_is_an_error(self) -> None:
        self.assertEqual(status([], "datasets/absent.mhots"), "ERROR")
