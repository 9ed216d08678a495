// The diarization scene: the errors, then each speaker with the mapped cluster right below.
// Position says who is who, since no palette tells twenty speakers apart for every eye.

const TALLEST_SCENE = 8000; // browsers refuse a canvas much taller

function laneGroups({ speakers, clusters, errors }, unscored) {
  const plainLane = (colour, name, spans) => ({ name, spans, label: name, colour });
  const clusterLane = ({ name, spans, speaker }) => ({
    name,
    spans,
    label: speaker === null ? `+ ${name}` : `↳ ${name}`,
    colour: speaker === null ? "extra" : "hypothesis",
  });
  const mappedTo = (index) => clusters.filter((each) => each.speaker === index).map(clusterLane);
  return [
    ERROR_KINDS.map(([kind, name]) => plainLane(kind, name, errors[kind])),
    // Hatching alone would not show a span of a few pixels.
    unscored.length ? [plainLane("quiet", "Unscored", unscored)] : [],
    ...speakers.map(({ name, spans }, i) => [plainLane("reference", name, spans), ...mappedTo(i)]),
    mappedTo(null),
  ].filter((group) => group.length);
}

function hatch(timeline, spans, height) {
  const { pen } = timeline;
  const x = (time) => clamp(timeline.x(time), timeline.left, timeline.width);
  pen.save();
  pen.beginPath();
  for (let i = 0; i < spans.length; i += 2) {
    pen.rect(x(spans[i]), 0, x(spans[i + 1]) - x(spans[i]), height);
  }
  pen.clip();
  timeline.fill("veil", spans, 0, height);
  pen.beginPath();
  for (let foot = -height; foot < timeline.width; foot += 8) {
    pen.moveTo(foot, height);
    pen.lineTo(foot + height, 0);
  }
  timeline.use("hatch");
  pen.stroke();
  pen.restore();
}

/** What lies between the spans, inside the extent. */
function gapsOf(spans, extent) {
  const edges = [-Infinity, ...spans, Infinity].map((time) => clamp(time, ...extent));
  return edges.filter((_, i) => edges[i - (i % 2)] < edges[i - (i % 2) + 1]);
}

function lanesScene(picture) {
  const extent = extentOf([...picture.speakers, ...picture.clusters].flatMap((lane) => lane.spans));
  const unscored = gapsOf(picture.scored, extent);
  const groups = laneGroups(picture, unscored);
  const lanes = groups.flat();
  const pitch = Math.min(lanes.length > 24 ? 14 : 19, TALLEST_SCENE / (2 * lanes.length));
  const gap = pitch * 0.6;
  const height = Math.ceil(lanes.length * pitch + groups.length * gap);
  return {
    extent,
    height,
    gutter: 150,
    legend: [
      ["reference", "Reference"],
      ["hypothesis", "↳ Mapped cluster"],
      ...(lanes.some((lane) => lane.colour === "extra") ? [["extra", "+ Extra cluster"]] : []),
      ...(unscored.length ? [["unscored", "Unscored"]] : []),
    ],
    paint(timeline) {
      let top = 0;
      for (const group of groups) {
        timeline.use("rule");
        timeline.pen.fillRect(0, Math.round(top), timeline.width, 1);
        top += gap / 2;
        for (const { label, spans, colour } of group) {
          const isCluster = colour === "hypothesis" || colour === "extra";
          if (pitch > 10) timeline.label(isCluster ? "quiet" : "text", label, top + pitch / 2 + 1);
          timeline.fill(colour, spans, top + pitch * 0.1, pitch * 0.85);
          top += pitch;
        }
        top += gap / 2;
      }
      if (unscored.length) hatch(timeline, unscored, height);
    },
    describe: (time) => lanes.filter((lane) => covers(lane.spans, time)).map((lane) => lane.name),
  };
}
