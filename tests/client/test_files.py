"""Which model a file is for, and which formats it can be answered in."""

from collections import Counter
from pathlib import Path

import pytest

import overnight
from overnight.client.files.formats import Formats, output_format
from overnight.client.files.inputs import new_jobs, refuse_bad
from overnight.client.files.model_choice import choose_while_reading
from overnight.core.errors import UsageError


def kind(name, **options):
    def recognize(source):
        return name.encode() in source.data

    return overnight.model(name=name, recognize=recognize, **options)(lambda problem: problem)


MODELS = [kind("vans"), kind("desks")]


def jobs_for(folder, *texts):
    files = [folder / f"{number}.json" for number in range(len(texts))]
    for file, text in zip(files, texts, strict=True):
        file.write_text(text)
    model, read = choose_while_reading(files, MODELS)
    return model.name, list(refuse_bad(new_jobs(model, read, {})))


def test_choosing_a_model_reads_no_file_twice(tmp_path, monkeypatch):
    reads, real_open = Counter(), Path.open

    def counting_open(path, mode="r", *arguments, **options):
        reads[path.name] += mode == "rb"
        return real_open(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", counting_open)
    name, jobs = jobs_for(tmp_path, '"desks"', "1", '["desks"]')
    assert (name, reads) == ("desks", {"0.json": 1, "1.json": 1, "2.json": 1})
    assert [job.path for job in jobs] == [str(tmp_path / f"{n}.json") for n in range(3)]


def test_files_for_two_models_are_refused_though_either_could_read_both(tmp_path):
    with pytest.raises(UsageError, match=r"1\.json is for vans, .*3\.json is for desks"):
        jobs_for(tmp_path, "1", '"vans"', '"vans"', '"desks"')


def test_files_of_no_known_kind_are_named_beside_every_other_fault(tmp_path):
    with pytest.raises(overnight.BadInput) as refusal:
        jobs_for(tmp_path, "[", '"vans"', '["vans"')
    assert [Path(fault.file).name for fault in refusal.value.faults] == ["0.json", "2.json"]


def test_a_format_that_is_only_written_back_is_refused_for_other_inputs():
    writers = dict.fromkeys(["fet", "sol", "html"], print)
    model = kind("m", writers=writers, answers_in={"ctt": "sol"}, write_back_only=["fet", "sol"])
    assert [output_format(model, f, None) for f in ("fet", "ctt", "ods")] == ["fet", "sol", "json"]
    assert Formats.of(model).for_input("ctt") == ["sol", "html", "json"]
    assert output_format(model, None, ".FET") == "fet"
    with pytest.raises(UsageError, match=r"writes fet only for .*: choose from html, json"):
        output_format(model, "xlsx", "fet")
