"""An MMIF file's views and annotations, and how their ids refer to one another."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import msgspec

from voxeval.converters.parsing.json_values import TOO_DEEP
from voxeval.model.errors import InputError, quoted


class Properties(msgspec.Struct, rename="camel", gc=False):
    """Loosely typed, since any app may use these names on types that we never look at."""

    id: str
    start: Any = None
    end: Any = None
    source: Any = None
    target: Any = None
    targets: Any = None
    time_point: Any = None
    time_unit: Any = None
    unit: Any = None  # `timeUnit` before MMIF 0.4
    document: Any = None
    text: Any = None
    word: Any = None  # `text` in the LAPPS vocabulary


class Annotation(msgspec.Struct, gc=False):
    properties: Properties
    type: str = msgspec.field(name="@type")


class _Metadata(msgspec.Struct):
    contains: dict[str, dict[str, Any]] = {}
    error: Any = None


class _View(msgspec.Struct):
    id: str
    metadata: _Metadata
    annotations: list[Annotation] = []


class _Mmif(msgspec.Struct):
    views: list[_View]
    documents: list[Annotation] = []


def type_name(uri: str) -> str:
    """`TimeFrame`, whichever era's vocabulary the URI is from."""
    return re.sub(r"/v\d+$", "", uri.rstrip("/")).rpartition("/")[2]


@dataclass(eq=False)
class View:
    id: str
    annotations: dict[str, Annotation]  # by id as stored, which may or may not be `view:id`
    by_type: defaultdict[str, list[Properties]]
    defaults: dict[str, dict[str, Any]]  # properties that hold for a whole type
    error: Any = None


class Graph:
    def __init__(self, text: str) -> None:
        try:
            mmif = msgspec.json.decode(text, type=_Mmif)
        except msgspec.DecodeError as error:
            raise InputError(f"not valid MMIF ({error})") from None
        except RecursionError:
            raise InputError(TOO_DEEP) from None
        self.documents = _view(_View("", _Metadata(), mmif.documents))
        self.views = [_view(view) for view in mmif.views]
        self._by_id = {view.id: view for view in self.views}

    def find(self, reference: Any, view: View) -> tuple[View, Annotation]:
        """What an id written in `view` refers to, and the view that holds it."""
        reference = str(reference)
        if found := view.annotations.get(reference):
            return view, found
        prefix, colon, short = reference.partition(":")
        if colon and prefix in self._by_id:
            places = [(self._by_id[prefix], reference), (self._by_id[prefix], short)]
        else:
            places = [(view, f"{view.id}:{reference}"), (self.documents, reference)]
        for holder, id in places:
            if found := holder.annotations.get(id):
                return holder, found
        # From MMIF 1.1 an id is unique in the file and need not name its view.
        holders = [holder for holder in self.views if reference in holder.annotations]
        if len(holders) != 1:
            count = "several annotations have" if holders else "no annotation has"
            raise InputError(f"view {view.id}: refers to {quoted(reference)}, an id that {count}")
        return holders[0], holders[0].annotations[reference]


def _view(view: _View) -> View:
    names = {uri: type_name(uri) for uri in {item.type for item in view.annotations}}
    annotations = {}
    by_type: defaultdict[str, list[Properties]] = defaultdict(list)
    for item in view.annotations:
        item.type = names[item.type]
        by_type[item.type].append(item.properties)
        annotations[item.properties.id] = item
    if len(annotations) < len(view.annotations):
        raise InputError(f"view {view.id}: two annotations have the same id")
    defaults = {type_name(uri): values for uri, values in view.metadata.contains.items()}
    return View(view.id, annotations, by_type, defaults, view.metadata.error)
