// The diarization scene: the errors, then each speaker with the mapped cluster right below.
// Position says who is who, since no palette tells twenty speakers apart for every eye.

const TALLEST_SCENE = 8000; // browsers refuse a canvas much taller

function laneGroups({ speakers, clusters, errors }) {
  const speakerLane = ({ name, spans }) => ({ name, spans, label: name, colour: "reference" });
  const clusterLane = ({ name, spans, speaker }) => ({
    name,
    spans,
    label: speaker === null ? `+ ${name}` : `↳ ${name}`,
    colour: speaker === null ? "extra" : "hypothesis",
  });
  const mappedTo = (speaker) => clusters.filter((each) => each.speaker === speaker).map(clusterLane);
  return [
    ERROR_KINDS.map(([colour, name]) => ({ name, spans: errors[colour], label: name, colour })),
    ...speakers.map((speaker, index) => [speakerLane(speaker), ...mappedTo(index)]),
    mappedTo(null),
  ].filter((group) => group.length);
}

function hatch(timeline, spans, height) {
  const { pen } = timeline;
  pen.save();
  pen.beginPath();
  for (let i = 0; i < spans.length; i += 2) {
    const [from, to] = [i, i + 1].map((j) => clamp(timeline.x(spans[j]), timeline.left, timeline.width));
    pen.rect(from, 0, to - from, height);
  }
  pen.clip();
  timeline.fill("veil", spans, 0, height);
  pen.beginPath();
  for (let x = -height; x < timeline.width; x += 8) {
    pen.moveTo(x, height);
    pen.lineTo(x + height, 0);
  }
  timeline.use("hatch");
  pen.stroke();
  pen.restore();
}

function lanesScene(picture) {
  const groups = laneGroups(picture);
  const lanes = groups.flat();
  const pitch = Math.min(lanes.length > 24 ? 14 : 19, TALLEST_SCENE / (2 * lanes.length));
  const gap = pitch * 0.6;
  const height = Math.ceil(lanes.length * pitch + groups.length * gap);
  const extent = extentOf(lanes.flatMap((lane) => lane.spans));
  const unscored = [-Infinity, ...picture.scored, Infinity].map((time) => clamp(time, ...extent));
  const hasUnscored = unscored.some((time, i) => i % 2 && time > unscored[i - 1]);
  return {
    extent,
    height,
    gutter: 150,
    legend: [
      ["reference", "Reference"],
      ["hypothesis", "↳ Mapped cluster"],
      ...(lanes.some((lane) => lane.colour === "extra") ? [["extra", "+ Extra cluster"]] : []),
      ...(hasUnscored ? [["unscored", "Unscored"]] : []),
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
      if (hasUnscored) hatch(timeline, unscored, height);
    },
    describe: (time) => [
      ...lanes.filter((lane) => covers(lane.spans, time)).map((lane) => lane.name),
      ...(covers(unscored, time) ? ["unscored"] : []),
    ],
  };
}
