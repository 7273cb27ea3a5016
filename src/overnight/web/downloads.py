"""Solutions as files to save: one, or a batch's in an archive."""

from __future__ import annotations

import mimetypes
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import quote

from starlette.responses import Response, StreamingResponse

from overnight.client.batch import Batch
from overnight.client.client import Client
from overnight.client.export import Export, answer_of
from overnight.client.formats import output_format
from overnight.client.outputs import file_name
from overnight.core.job import State
from overnight.core.model import Written
from overnight.ledger import listings
from overnight.ledger.records import JobRecord
from overnight.web.archive import Archive
from overnight.web.refusals import Refusal, blaming

CHUNK_BYTES = 256 * 1024
# The standard library knows these only where the machine has a mime.types file.
_MEDIA_TYPES = {"xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"}


def solution_file(client: Client, job: JobRecord, wanted: str | None) -> Response:
    with blaming("format"):
        format = output_format(client.known_model(job.model), job.format, wanted)
    if (answer := answer_of(client, job)) is None:
        yet = "" if job.state.finished else " yet"
        raise Refusal(409, f"job {job.id} {job.state.verb}, and has no solution{yet}")
    name = job.name if job.state is State.DONE else f"{job.name} (best so far)"
    response = attachment(name, format, answer.written_as(format))
    response.headers["overnight-job-state"] = job.state.value
    return response


def attachment(stem: str, format: str, content: Written) -> Response:
    """A format of several files comes as an archive."""
    if isinstance(content, Mapping):
        archive = Archive()
        archive.write(Path(), content)
        archive.close()
        content, format = archive.take(), "zip"
    name = f"{file_name(stem)}.{format}"
    kind = _MEDIA_TYPES.get(format) or mimetypes.guess_type(f"file.{format}")[0]
    return Response(content, media_type=kind or "application/octet-stream", headers=_saved_as(name))


def results_archive(client: Client, batch: Batch, wanted: str | None) -> Response:
    """What `overnight results` writes, sent as it is made."""
    # Once the first bytes have left, it is too late to refuse.
    for input_format in client.ledger.read(listings.input_formats, batch.id):
        with blaming("format"):
            output_format(client.known_model(batch.model), input_format, wanted)

    def chunks() -> Iterator[bytes]:
        archive, jobs = Archive(), []
        export = Export(client, archive, wanted)
        for job in batch:
            jobs.append(job.record)
            export.write(job.record)
            if archive.waiting >= CHUNK_BYTES:
                yield archive.take()
        export.finish(jobs)
        yield archive.take()

    headers = _saved_as(f"batch-{batch.id}.zip")
    return StreamingResponse(chunks(), media_type="application/zip", headers=headers)


def _saved_as(name: str) -> dict[str, str]:
    plain = "".join(c if c.isascii() and (c.isalnum() or c in " ._-()") else "_" for c in name)
    names = f"filename=\"{plain}\"; filename*=UTF-8''{quote(name, safe='')}"
    return {"content-disposition": f"attachment; {names}"}
