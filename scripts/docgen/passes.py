"""The reference pages on the passes, and their index in the order of the pipelines."""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .pass_examples import Example, ExampleError, example_in, markdown_of
from .tablegen import LIB, tablegen

#: The title of the page for each folder of `lib/` that has passes.
TITLES = {
    "Import": "Importing tile IR",
    "Transforms": "Transforming tile IR",
    "Ascend/Simplify": "Ascend: suiting tile IR to a chip",
    "Ascend/Locality": "Ascend: the steps and the order of transfers",
    "Ascend/Mixed": "Ascend: mixed kernels",
    "Ascend/Fit": "Ascend: slicing and fitting tiles",
    "Ascend/Lower": "Ascend: lowering to `ascendc`",
    "Ascend/Schedule": "Ascend: slots, memory and synchronisation",
    "Native": "`cpu` and `sme`: from tiles to LLVM",
    "Native/SME": "`sme`: from vectors to ZA tiles",
    "Pipelines": "Choosing the chip",
}
ASCEND_STAGES = ["import", "simplify", "mix", "slice", "pad", "unroll", "lower", "schedule"]
#: Each pipeline, and the options with which it holds every pass that it can.
PIPELINES = dict.fromkeys(ASCEND_STAGES, "target=ascend950 cv-ratio=2 densify-load-store") | {
    "cpu": "target=cpu",
    "sme": "target=sme",
}


@dataclass(frozen=True)
class Pass:
    flag: str
    summary: str
    #: Its description and options.
    text: str
    folder: str
    example: Example


def page_of(folder: str) -> str:
    return f"passes-{folder.lower().replace('/', '-')}.md"


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, input="", stderr=subprocess.STDOUT, text=True)


def summaries_in(listing: str) -> dict[str, str]:
    return dict(re.findall(r"^ +--([\w-]+) +-   (.*)", listing, re.M))


def described_passes(mlir: Path) -> dict[str, tuple[str, str]]:
    """The folder and the text of each pass that TableGen defines."""
    described = {}
    for source in sorted(LIB.rglob("Passes.td")):
        folder = source.parent.relative_to(LIB).as_posix()
        parts = re.split(
            r"^### `-([\w-]+)`\n", tablegen(mlir, [source], "-gen-pass-doc"), flags=re.M
        )
        for flag, text in zip(parts[1::2], parts[2::2], strict=True):
            described[flag] = folder, re.sub(r"^#(##+ )", r"\1", text, flags=re.M)
    return described


def our_passes(mlir: Path, opt: Path, tests: Path) -> list[Pass]:
    described = described_passes(mlir)
    upstream = summaries_in(output_of(mlir / "bin" / "mlir-opt", "--list-passes"))
    examples = {e.flag: e for test in sorted(tests.rglob("*.mlir")) if (e := example_in(test))}
    passes, missing = [], []
    for flag, summary in summaries_in(output_of(opt, "--list-passes")).items():
        if flag in upstream and flag not in described:
            continue
        if flag not in examples:
            missing.append(f"-{flag}")
            continue
        tested_in = examples[flag].test.parent.relative_to(tests).as_posix()
        folder, text = described.get(flag, (tested_in, f"_{summary}_\n"))
        if not Path(tested_in).is_relative_to(folder):
            raise ExampleError(f"{examples[flag].test} belongs under {tests / folder}")
        if folder not in TITLES:
            raise ExampleError(f"the passes of lib/{folder} need a title in {__file__}")
        passes.append(Pass(flag, summary, text, folder, examples[flag]))
    if missing:
        raise ExampleError(f"no test under {tests} has an EXAMPLE line for {', '.join(missing)}")
    return passes


def stages_of(passes: list[Pass], opt: Path) -> dict[str, list[Pass]]:
    """Each pass, under the heading of the first pipeline that runs it."""
    descriptions = summaries_in(output_of(opt, "--help"))
    left = {each.flag: each for each in passes}
    stages = {}
    for name, options in PIPELINES.items():
        flag = f"tilewright-{name}"
        words = re.findall(r"[\w-]+", output_of(opt, f"--{flag}={options}", "--dump-pass-pipeline"))
        heading = f"`--{flag}`\n\n{descriptions[flag]}."
        stages[heading] = [left.pop(word) for word in words if word in left]
    stages["Others\n\nThese run only for some inputs, or for a launch's checks."] = [*left.values()]
    return stages


def pass_pages(mlir: Path, opt: Path, tests: Path) -> tuple[dict[str, str], str]:
    """The pages by their names, and their index."""
    stages = stages_of(our_passes(mlir, opt, tests), opt)
    passes = [each for stage in stages.values() for each in stage]
    with ThreadPoolExecutor() as pool:
        examples = pool.map(lambda each: markdown_of(each.example, opt), passes)

    pages = {page_of(folder): f"# {title}\n" for folder, title in TITLES.items()}
    for each, example in zip(passes, examples, strict=True):
        test = f"test/lit/{each.example.test.relative_to(tests).as_posix()}"
        pages[page_of(each.folder)] += (
            f"\n## `-{each.flag}`\n\n{each.text}\n\n### Example\n\n"
            f"From [`{test}`](../../{test}). {example}"
        )

    index = "".join(f"- [{title}]({page_of(folder)})\n" for folder, title in TITLES.items())
    index += (
        "\n## In the order that they run\n\n"
        "A pass is listed where it first runs. Upstream's passes are left out.\n"
    )
    for heading, stage in stages.items():
        index += f"\n### {heading}\n\n| Pass | Summary |\n|---|---|\n"
        for each in stage:
            link = f"{page_of(each.folder)}#-{each.flag}"
            index += f"| [`-{each.flag}`]({link}) | {each.summary} |\n"
    return pages, index
