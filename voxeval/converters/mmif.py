"""CLAMS MMIF: the tokens of the last view that aligns any with time frames."""

from math import nan

from voxeval.converters.mmif_graph import Annotation, Graph, Properties, View
from voxeval.converters.mmif_times import Clock
from voxeval.converters.source import Source
from voxeval.converters.values import MAX_OFFSET, character_range
from voxeval.model.errors import InputError, located, quoted
from voxeval.model.notes import Note, counted
from voxeval.model.timed_text import TimedText
from voxeval.model.units import MAX_SECONDS, Span

_Found = tuple[View, Annotation]


def matches(source: Source) -> bool:
    return "views" in source.keys


def read(source: Source) -> list[TimedText]:
    graph = Graph(source.text)
    failures: list[str] = []
    for view in reversed(graph.views):
        if links := _alignments(graph, view):
            pieces, notes = _tokens(links, Clock(graph, source.text))
            notes += [Note("an app failed after the scored view", quote=e) for e in failures]
            return [TimedText.from_pieces(source.id, pieces, notes)]
        if view.error:
            message = view.error.get("message") if isinstance(view.error, dict) else view.error
            failures.append(quoted(message, limit=300))
    notes = [Note("the aligner failed, so all is missed", quote=error) for error in failures]
    notes = notes or [Note("no view holds timed tokens, so all is missed")]
    return [TimedText.from_pieces(source.id, notes=notes)]


def _alignments(graph: Graph, view: View) -> list[tuple[_Found, _Found]]:
    """(token, frame) pairs. Apps write them either way round, whatever they declare."""
    links = []
    for alignment in view.of_type("Alignment"):
        token, frame = graph.find(alignment.source, view), graph.find(alignment.target, view)
        if token[1].type != "Token":
            token, frame = frame, token
        if token[1].type == "Token" and frame[1].type == "TimeFrame":
            links.append((token, frame))
    return links


def _tokens(
    links: list[tuple[_Found, _Found]], clock: Clock
) -> tuple[list[tuple[int, int, float, float]], list[Note]]:
    """The timed tokens, and the untimed ones beside them, which help to recognise the text."""
    times = _times(links, clock)
    views = dict.fromkeys(view for (view, _), _ in links)
    tokens = [(view, token) for view in views for token in view.of_type("Token")]
    placed = [(view, t) for view, t in tokens if t.start is not None and t.end is not None]
    timed = [(view, token) for view, token in placed if id(token) in times]
    if not timed:
        raise InputError("its timed tokens have no character offsets (`start`, `end`) to score by")
    texts = {str(token.document).rpartition(":")[2] for _, token in timed if token.document}
    if len(texts) > 1:
        raise InputError("its timed tokens point into several texts; keep one text in a file")
    pieces = [(*_offsets(view, token), *times.get(id(token), (nan, nan))) for view, token in placed]
    return pieces, counted("timed tokens without offsets left out", len(times) - len(timed))


def _times(links: list[tuple[_Found, _Found]], clock: Clock) -> dict[int, Span]:
    """Each token's time, keyed by the identity of its properties."""
    times: dict[int, Span] = {}
    view_units: dict[View, float] = {}
    for (_, token), (view, frame) in links:
        values = frame.properties
        start, end = values.start, values.end
        # Nearly every frame is two plain numbers in its view's unit.
        plain = type(start) in (int, float) and type(end) in (int, float)
        plain = plain and not (values.time_unit or values.unit or values.targets or values.document)
        if plain and view in view_units and 0 <= start <= end <= MAX_SECONDS / view_units[view]:
            span = start * view_units[view], end * view_units[view]
        else:
            with located(f"view {view.id}, TimeFrame {values.id}"):
                span = clock.span(view, frame)
                if plain:
                    view_units[view] = clock.unit(view, values, frame.type)
        if earlier := times.get(id(token.properties)):
            span = min(earlier[0], span[0]), max(earlier[1], span[1])
        times[id(token.properties)] = span
    return times


def _offsets(view: View, token: Properties) -> tuple[int, int]:
    first, stop = token.start, token.end
    if type(first) is int and type(stop) is int and 0 <= first <= stop < MAX_OFFSET:
        return first, stop
    with located(f"view {view.id}, Token {token.id}"):
        return character_range(first, stop)
